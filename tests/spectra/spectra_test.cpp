#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include <gtest/gtest.h>

#include "io/image/spectrum_reader.hpp"
#include "spectra/mz_list.hpp"
#include "spectra/point_sums.hpp"
#include "spide/numerics/random.hpp"
#include "spide/numerics/selection.hpp"
#include "spide/spectra/ions.hpp"
#include "spide/stats/summary.hpp"
#include "support/input_error.hpp"
#include "support/real_files.hpp"
#include "support/reference_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using PeaksRealFiles = test::WithRealFiles;

TEST_F(PeaksRealFiles, AreThoseOfTheReference) {
    const ImzmlHeader header = read_imzml_header(reference / "imzml/Example_Continuous.imzML");
    const IbdFile ibd(reference / "imzml/Example_Continuous.ibd");
    const test::CsvTable expected(reference / "msi-analysis-case/profile_peaks.csv");
    SpectrumReader reader(ibd, header.spectra);
    std::map<std::string, double> heights;

    for (std::size_t i = 0; i < header.spectra.size(); ++i) {
        reader.read(i);
        for (const Peak& peak : pick_peaks(reader.mz(), reader.intensities(), {}))
            heights[fmt::format("{} plain {}", i + 1, peak.point + 1)] = peak.height;
        for (const Peak& peak : pick_peaks(reader.mz(), reader.intensities(),
                                           {.smoothing = Smoothing::gaussian, .baseline = Baseline::median}))
            heights[fmt::format("{} smooth_baseline {}", i + 1, peak.point + 1)] = peak.height;
    }

    EXPECT_EQ(header.type, SpectrumType::profile);
    EXPECT_EQ(heights.size(), expected.n_rows());
    const std::vector<double> height = expected.numbers("height");
    for (std::size_t row = 0; row < expected.n_rows(); ++row) {
        const std::string key = fmt::format("{} {} {}", expected.text("spectrum")[row],
                                            expected.text("steps")[row], expected.text("position")[row]);
        EXPECT_NEAR(heights[key] / height[row], 1, 1e-5) << key;
    }
}

TEST(Peaks, StayInPlaceWhereverThePointsFallAndStandAboveTheBaseline) {
    for (const double start : {0.0, 0.002, 0.005, 0.009}) {
        std::vector<double> mz;
        std::vector<float> intensities;
        for (int i = 0; i < 300; ++i) {
            mz.push_back(200 + start + 0.01 * i);
            intensities.push_back(
                static_cast<float>(30 + 100 * std::exp(-std::pow((mz.back() - 201) / 0.02, 2) / 2)));
        }

        const auto peaks = pick_peaks(mz, intensities, {.baseline = Baseline::median});

        ASSERT_EQ(peaks.size(), 1);
        EXPECT_NEAR(peaks[0].mz, 201, 2e-4);
        EXPECT_NEAR(peaks[0].height, 98.5, 1.6);
        EXPECT_TRUE(pick_peaks(mz, intensities, {}).empty());
        EXPECT_NEAR(point_spacing(mz), 49.6, 0.1);
    }
}

TEST(MzList, GivesEachPeakToTheNearestEntryWithinTheTolerance) {
    Stream stream(Seed{1}, Purpose::scores);
    const auto draw = [&](std::size_t n) {
        std::vector<double> mz(n);
        for (double& value : mz) value = stream.uniform(100, 101);
        std::ranges::sort(mz);
        return mz;
    };
    for (int trial = 0; trial < 200; ++trial) {
        const std::vector<double> entries = draw(1 + stream.below(200));
        const std::vector<double> axis = draw(stream.below(50));
        const Binning binning{50};
        std::vector<std::uint32_t> features;

        MzList(entries, binning).match(axis, features);

        for (std::size_t i = 0; i < axis.size(); ++i) {
            const auto nearest =
                std::ranges::min_element(entries, {}, [&](double mz) { return std::abs(mz - axis[i]); });
            const bool is_near = std::abs(*nearest - axis[i]) <= binning.reach(*nearest);
            ASSERT_EQ(features[i], is_near ? nearest - entries.begin() : MzList::none);
        }
    }
}

TEST(Ions, AreFoundByNameOrByMzAndNeverGuessed) {
    const std::vector<std::string> features{"PI 38:4", "885.5499", "885.5560"};
    const auto find = [&](const std::vector<std::string>& ions) {
        return find_ions(features, ions, {10}, "--a");
    };

    EXPECT_EQ(find({"885.555", "PI 38:4", "885.55", "885.5499"}), (std::vector<std::size_t>{2, 0, 1}));
    EXPECT_TRUE(
        test::refuses([&] { return find({"885.5"}); }, "within 10 ppm of 885.5. The nearest is 885.5499"));
    EXPECT_TRUE(test::refuses([&] { return find({"PI"}); }, "--a: there is no feature \"PI\""));
    EXPECT_EQ(mz_names(std::array{1.0, 1.00002}), (std::vector<std::string>{"1.00000", "1.00002"}));
}

using SpectrumSweeps = test::EachTarget;

TEST_P(SpectrumSweeps, MatchPlainSumsAtEveryLength) {
    Stream stream(Seed{2}, Purpose::scores);
    MedianFinder medians;
    for (std::size_t n = 0; n < 70; ++n) {
        // Whole numbers, so that the order of a sum does not matter.
        std::vector<float> values(n);
        for (float& value : values)
            value = stream.below(3) == 0 ? 0 : static_cast<float>(stream.below(200)) - 20;
        PointSums points;
        points.reset(n);

        points.add(values);
        points.add(values, 0.5);

        SpectrumTotals expected;
        std::vector<double> nonzero;
        for (std::size_t i = 0; i < n; ++i) {
            const double x = values[i];
            EXPECT_EQ(points.sums[i], 1.5 * x);
            EXPECT_EQ(points.squares[i], 1.25 * x * x);
            EXPECT_EQ(points.counts[i], x != 0 ? 2 : 0);
            expected.sum += x;
            expected.squares += x * x;
            if (x != 0) nonzero.push_back(x);
        }
        EXPECT_EQ(totals_of(values).sum, expected.sum);
        EXPECT_EQ(totals_of(values).squares, expected.squares);
        EXPECT_EQ(medians.median_of_nonzero(values), nonzero.empty() ? 0 : median(nonzero));
    }
}

SPIDE_TEST_EACH_TARGET(SpectrumSweeps);

}  // namespace
}  // namespace spide
