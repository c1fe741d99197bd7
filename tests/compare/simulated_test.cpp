// The images of Simulation 1, as files, against the simulated study's own analysis.

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <numeric>

#include "spide/study/study.hpp"
#include "study/image/rois.hpp"
#include "support/imaging_study.hpp"
#include "support/same_bits.hpp"
#include "support/scratch_folder.hpp"

namespace spide::compare {
namespace {

class SimulatedImages : public testing::Test {
protected:
    SimulatedImages() { test::write_imaging_study(folder.path(), parameters, seed); }

    const ImageParameters parameters{.n_features = 240, .width = 40, .height = 40};
    const Study study{R"({"replicates": 1, "data": {"n_features": 240, "width": 40, "height": 40},
                          "families": {"msi": {"arms": ["marker"]}}})",
                      "test.json"};
    const Seed seed = study.data_set(study.jobs()[0]).seed;
    const ImageSimulator simulator{parameters, seed};
    const test::ScratchFolder folder;
};

TEST_F(SimulatedImages, WithMasksGiveAFeatureForEachIonAndTheStudysCalls) {
    std::vector<std::size_t> all(n_image_samples);
    std::iota(all.begin(), all.end(), 0);

    const Results results =
        test::compare_images(test::sheet_of_samples(folder.path(), all), test::plain_means(RoiSource::mask));

    std::vector<std::vector<double>> means;
    study::KeptSamples groups;
    for (const std::size_t sample : all) {
        means.push_back(simulator.targets(sample).roi_mean);
        groups[is_treated(sample) ? 1 : 0].push_back(sample);
    }
    const study::ConditionTests expected = study::test_condition(means, groups);
    ASSERT_EQ(results.measured.listed.size(), parameters.n_features);
    ASSERT_EQ(results.measured.modelled.size(), parameters.n_features);
    for (std::size_t j = 0; j < parameters.n_features; ++j) {
        const linear::ContrastTest& test = results.fits.contrasts[0][j];
        EXPECT_NEAR(std::stod(results.measured.name(j)) / test::ion_mz(j), 1, 5e-6);
        EXPECT_NEAR(test.estimate, expected.estimate[j], 1e-4);  // Intensities are in single precision.
        EXPECT_NEAR(test.q / expected.q[j], 1, 1e-4);
        EXPECT_EQ(results.is_called(test), expected.q[j] < 0.05);
    }
    EXPECT_GT(results.n_called(0), 30);
}

TEST_F(SimulatedImages, WithMarkersFindAsManyAsTheStudysArmAndTestNoMarker) {
    const Record arm = study.run(study.jobs()[0]);
    std::vector<std::size_t> all(n_image_samples);
    std::iota(all.begin(), all.end(), 0);
    Options options = test::plain_means(RoiSource::markers);
    options.markers = {fmt::to_string(test::ion_mz(0))};
    options.lowered = {fmt::to_string(test::ion_mz(n_raised_features(parameters)))};

    const Results results = test::compare_images(test::sheet_of_samples(folder.path(), all), options);

    const double found_by_arm = arm.arrays.at("confusion").at(4);
    ASSERT_GT(found_by_arm, 20);
    EXPECT_GE(test::true_calls(results, simulator.truth()), 0.95 * found_by_arm);
    EXPECT_EQ(results.measured.modelled.size(), parameters.n_features - 2);
    EXPECT_EQ(results.measured.listed[0].fate, Fate::marker);
    EXPECT_EQ(results.measured.listed[4].fate, Fate::marker);
}

TEST_F(SimulatedImages, GiveTheSameBitsEverywhere) {
    const Sheet sheet = test::sheet_of_tissues(folder.path());

    test::expect_same_bits_everywhere([&] {
        const Results results = test::compare_images(
            sheet, {.roi = RoiSource::markers, .markers = {"300"}, .normalise = Normalise::rms});
        std::vector<double> numbers;
        for (const auto& test : results.fits.contrasts[0]) numbers.push_back(test.p);
        for (const FileFacts& file : results.measured.files) numbers.push_back(file.offset_ppm);
        return numbers;
    });
}

}  // namespace
}  // namespace spide::compare
