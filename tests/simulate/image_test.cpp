#include "spide/simulate/image.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "simulate/image_field.hpp"
#include "simulate/image_kernels.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"
#include "support/msi_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

constexpr ImageParameters small{.n_features = 70, .width = 40, .height = 25};

std::vector<double> ion_image(const Image& image, std::size_t feature) {
    std::vector<double> values;
    for (std::size_t i = 0; i < image.n_pixels(); ++i) values.push_back(image.spectrum(i)[feature]);
    return values;
}

TEST(ImageSimulator, FieldMatchesTheReference) {
    const auto pixels = test::msi_table("pixels.csv.gz");
    const auto expected = pixels.numbers("base");

    const auto field = shared_field(30, pixels.numbers("tau"), pixels.numbers("e1"), pixels.numbers("e2"));

    for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_NEAR(field[i], expected[i], 1e-8);
}

TEST(ImageSimulator, FieldOfAnOblongIsThatOfItsTranspose) {
    Stream stream(Seed{1}, Purpose::image_field);
    std::vector<double> noise(7 * 40);
    std::vector<double> transposed(noise.size());
    for (std::size_t i = 0; i < noise.size(); ++i)
        noise[i] = transposed[i % 7 * 40 + i / 7] = stream.normal();
    const std::vector<double> scale(noise.size(), 35);

    const auto wide = shared_field(7, scale, noise, noise);
    const auto tall = shared_field(40, scale, transposed, transposed);

    for (std::size_t i = 0; i < noise.size(); ++i) ASSERT_NEAR(wide[i], tall[i % 7 * 40 + i / 7], 1e-10);
}

TEST(ImageSimulator, RescalingMatchesTheReference) {
    const auto check = test::msi_table("wide/rescaled_check.csv.gz");

    for (const std::size_t feature : {1U, 26U, 750U, 1375U, 1500U}) {
        const auto expected = check.numbers('f' + std::to_string(feature));
        const auto values = ion_image(test::wide_image(), feature - 1);

        // Three roundings to single precision.
        for (std::size_t i = 0; i < values.size(); ++i)
            ASSERT_NEAR(values[i], expected[i], 2e-7 * expected[i] + 1e-6);
    }
}

TEST(ImageSimulator, TruthHasThePublishedDonutAndGroups) {
    const auto truth = image_truth({});

    EXPECT_EQ(std::ranges::count(truth.in_roi, true), 3768);
    EXPECT_EQ(image_truth({.width = 30, .height = 30}).in_roi, test::msi_donut());
    for (std::size_t j = 1; j <= 3000; ++j) {
        ASSERT_EQ(truth.roi_effect[j - 1], j <= 50 ? 40 : j <= 100 ? -40 : 0);
        ASSERT_EQ(truth.condition_effect[j - 1], j <= 2500 ? 0 : j <= 2750 ? -30 : 30);
    }
}

TEST(ImageSimulator, DonutMeansAreTheTargetsAndNothingIsNegative) {
    for (const auto scale : {FieldScale::written, FieldScale::pictured}) {
        auto parameters = small;
        parameters.field_scale = scale;
        const ImageSimulator simulator(parameters, Seed{3});
        const auto& in_roi = simulator.truth().in_roi;

        const Image image = simulator.draw(5);

        for (std::size_t j = 0; j < small.n_features; ++j) {
            std::vector<double> inside;
            for (std::size_t i = 0; i < in_roi.size(); ++i) {
                if (in_roi[i]) inside.push_back(image.spectrum(i)[j]);
            }
            EXPECT_NEAR(mean(inside), simulator.targets(5).roi_mean[j], 1e-4);
            EXPECT_LE(standard_deviation(inside), simulator.targets(5).sd[j] + 1e-4);
        }
        EXPECT_GE(std::ranges::min(test::values_of(image)), 0);
    }
}

TEST(ImageSimulator, ResidualsAreCentredWithThePublishedVariance) {
    const ImageSimulator simulator({}, Seed{4});
    const auto& truth = simulator.truth();

    std::vector<double> variances;
    for (std::size_t j = 0; j < 3000; ++j) {
        std::vector<double> residuals;
        for (std::size_t m = 0; m < n_image_samples; ++m) {
            const bool treated = (m >= 4 && m < 8) || m >= 12;
            residuals.push_back(simulator.targets(m).roi_mean[j] - 80 - truth.roi_effect[j] -
                                (treated ? truth.condition_effect[j] : 0));
        }
        ASSERT_NEAR(mean(residuals), 0, 1e-10);
        variances.push_back(variance(residuals));
    }
    // Four standard errors.
    EXPECT_NEAR(mean(variances), 70, 1.9);
    EXPECT_NEAR(mean(simulator.targets(0).sd), 55, 0.52);
    EXPECT_NEAR(standard_deviation(simulator.targets(0).sd), 7, 0.37);
}

TEST(ImageSimulator, MeansStayPositiveAtTheLargestEffects) {
    const ImageSimulator simulator(
        {.effect = ImageParameters::max_effect, .roi_effect = ImageParameters::max_effect}, Seed{5});

    for (std::size_t m = 0; m < n_image_samples; ++m) {
        EXPECT_GT(std::ranges::min(simulator.targets(m).roi_mean), 0);
        EXPECT_GT(std::ranges::min(simulator.targets(m).background_mean), 0);
    }
}

TEST(ImageSimulator, NoiseHasItsSdAndIsNewInEachFeatureAndSample) {
    auto noisy = small;
    noisy.feature_noise = 5;
    const auto noise = [&](std::size_t sample, std::size_t feature) {
        auto values = ion_image(ImageSimulator(noisy, Seed{6}).draw(sample), feature);
        const auto clean = ion_image(ImageSimulator(small, Seed{6}).draw(sample), feature);
        for (std::size_t i = 0; i < values.size(); ++i) values[i] -= clean[i];
        return values;
    };

    // Four standard errors at 1,000 pixels.
    EXPECT_NEAR(standard_deviation(noise(0, 69)), 5, 0.45);
    EXPECT_NEAR(correlation(noise(0, 0), noise(1, 0)), 0, 0.13);
    for (const std::size_t other : {1U, 16U, 32U, 64U})
        EXPECT_NEAR(correlation(noise(0, 0), noise(0, other)), 0, 0.13);
}

class ImageKernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(ImageKernels);

TEST_P(ImageKernels, NoiseIsBoxMullerOnItsStreamAndSparesThePadding) {
    Image image = test::blank_image(1, 1, 1001);
    const auto spectrum = image.spectrum(0);

    add_normal_noise(2, Seed{9}, 17, spectrum);

    for (std::size_t j = 0; j < spectrum.size(); ++j) {
        Stream stream(Seed{9}, Purpose::image_noise, 17, j / 64 * 16 + j % 16);
        const std::array words{stream.bits(), stream.bits(), stream.bits(), stream.bits()};
        const std::size_t tile = j / 16 % 4;
        const std::uint32_t first = words[tile / 2 * 2];
        const double radius =
            (first % 2 == 0 ? 2 : -2) * std::sqrt(-2 * std::log(((first >> 1U) + 0.5) / 0x1p31));
        const double angle = static_cast<std::int32_t>(words[tile / 2 * 2 + 1]) * std::numbers::pi / 0x1p32;
        // The logarithm's error is absolute, and a small radius magnifies it.
        ASSERT_NEAR(spectrum[j], radius * (tile % 2 == 0 ? std::cos(angle) : std::sin(angle)), 1e-4) << j;
    }
    EXPECT_EQ(std::count(spectrum.data() + 1001, spectrum.data() + 1008, 0.0F), 7);
}

TEST(ImageSimulator, IsIdenticalOverThreadsAndFusedTargets) {
    const ImageSimulator simulator({.n_features = 70, .width = 40, .height = 40, .feature_noise = 3},
                                   Seed{7});
    const std::size_t threads_before = thread_count();
    set_thread_count(1);
    const auto expected = test::values_of(simulator.draw(2));

    set_thread_count(3);
    for (const auto& target : simd_targets()) {
        const test::ScopedSimdTarget scope(target);
        EXPECT_TRUE(target == "scalar" || test::values_of(simulator.draw(2)) == expected) << target;
    }
    set_thread_count(threads_before);
}

// If this fails, the simulator has changed: raise image_simulator_version and note the new values.
TEST(ImageSimulator, VersionMatchesItsGoldenValues) {
    auto other = small;
    other.feature_noise = 5;
    other.field_scale = FieldScale::pictured;

    const Image published = ImageSimulator(small, Seed{1}).draw(13);
    const Image noisy = ImageSimulator(other, Seed{1}).draw(0);

    EXPECT_EQ(image_simulator_version, 1);
    EXPECT_NEAR(published.spectrum(505)[69], 36.2281, 1e-3);
    EXPECT_NEAR(published.spectrum(999)[0], 54.0462, 1e-3);
    EXPECT_NEAR(noisy.spectrum(505)[33], 82.8541, 1e-3);
}

}  // namespace
}  // namespace spide
