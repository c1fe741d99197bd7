#include "spide/linear/fit.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include <bit>

#include "linear/reml.hpp"
#include "spide/simulate/roi_means.hpp"
#include "support/same_bits.hpp"

namespace spide::linear {
namespace {

// Samples 0 to 3 are controls and 4 to 7 treated, and 8 to 15 the same subjects' second tissue.
const std::vector<SampleLabels> balanced = roi_means_labels({});

FeatureTable simulated(std::size_t n_features) {
    return simulate_roi_means({.n_features = n_features, .var_subject = 70, .var_residual = 70}, Seed{3});
}

TEST(MixedModel, MatchesTheMeanSquaresOfABalancedDesign) {
    const FeatureTable values = simulated(100);

    const Fits fits = fit_features(make_design(balanced), values);

    for (std::size_t j = 0; j < values.n_features(); ++j) {
        const auto y = values.of(j);
        const auto mean_square = [&](double sign) {
            double squares = 0;
            for (std::size_t i = 0; i < 8; ++i) {
                double deviation = y[i] + sign * y[i + 8];
                for (std::size_t k = i / 4 * 4; k < i / 4 * 4 + 4; ++k)
                    deviation -= (y[k] + sign * y[k + 8]) / 4;
                squares += deviation * deviation / 2;
            }
            return squares / 6;
        };
        const double b = mean_square(1);
        const double e = mean_square(-1);
        ASSERT_EQ(fits.features[j].status, b > e ? Status::ok : Status::singular);
        EXPECT_NEAR(fits.features[j].var_subject, std::max(0.0, (b - e) / 2), 1e-8);
        EXPECT_NEAR(std::pow(fits.contrasts[0][j].se, 2), (b + e) / 4, 1e-8);
        EXPECT_NEAR(fits.contrasts[0][j].df, b > e ? 6 * (b + e) * (b + e) / (b * b + e * e) : 12, 1e-8);
        EXPECT_NEAR(fits.contrasts[2][j].df, b > e ? 6 : 12, 1e-8);
        EXPECT_NEAR(fits.contrasts[0][j].reference_mean, (y[0] + y[1] + y[2] + y[3]) / 4, 1e-8);
    }
}

TEST(MixedModel, NeitherTheScaleNorTheOriginChangesATest) {
    const Design design = make_design(balanced);
    FeatureTable values = simulated(40);
    for (std::size_t j = 0; j < values.n_features(); ++j) values.of(j)[j % 16] = NAN;
    const Fits expected = fit_features(design, values);

    for (const auto& [scale, origin] : {std::pair{1e-20, 0.0}, {1e20, 0.0}, {1.0, 1e7}}) {
        FeatureTable moved = values;
        for (std::size_t j = 0; j < moved.n_features(); ++j) {
            for (double& value : moved.of(j)) value = scale * value + origin;
        }

        const Fits fits = fit_features(design, moved);

        for (std::size_t j = 0; j < moved.n_features(); ++j)
            EXPECT_NEAR(fits.contrasts[1][j].p / expected.contrasts[1][j].p, 1, 1e-6) << scale;
    }
}

TEST(MixedModel, SectionsAreAveragedAndAddNoDegreesOfFreedom) {
    const FeatureTable values = simulated(20);
    std::vector<SampleLabels> twice = balanced;
    twice.insert(twice.end(), balanced.begin(), balanced.end());
    FeatureTable sections(20, 32);
    for (std::size_t j = 0; j < 20; ++j) {
        for (std::size_t i = 0; i < 16; ++i) {
            sections.of(j)[i] = values.of(j)[i] + static_cast<double>(i);
            sections.of(j)[i + 16] = i == 0 ? NAN : values.of(j)[i] - static_cast<double>(i);
        }
    }

    const Fits fits = fit_features(make_design(twice), sections);

    const Fits expected = fit_features(make_design(balanced), values);
    for (std::size_t j = 0; j < 20; ++j)
        EXPECT_NEAR(fits.contrasts[0][j].p, expected.contrasts[0][j].p, 1e-10);
}

TEST(MixedModel, SaysWhyAFeatureHasNoTest) {
    FeatureTable values = simulated(6);
    for (std::size_t i = 0; i < 16; ++i) {
        values.of(0)[i] = NAN;
        values.of(1)[i] = i < 8 ? 0.1 : 0.7;
        values.of(2)[i] = values.of(5)[i % 8];
        if (i % 4 != 0) values.of(3)[i] = NAN;
        if (i >= 8) values.of(4)[i] = NAN;
    }

    const Fits fits = fit_features(make_design(balanced), values);

    using enum Status;
    const std::array expected{not_estimable, constant, no_minimum, not_estimable};
    for (std::size_t j = 0; j < expected.size(); ++j) {
        EXPECT_EQ(fits.contrasts[0][j].status, expected[j]);
        EXPECT_TRUE(std::isnan(fits.contrasts[0][j].q));
    }
    // With one tissue left it is least squares, and the contrasts of the other leave BH.
    EXPECT_EQ(fits.contrasts[0][4].df, 6);
    EXPECT_EQ(fits.contrasts[1][4].status, not_estimable);
    EXPECT_EQ(fits.contrasts[1][5].q, fits.contrasts[1][5].p);
}

TEST(MixedModel, FindsTheLeastOfSeveralMinima) {
    Stream stream(Seed{1}, Purpose::scores);
    const std::vector<double> lambda{1e-3, 2e-3, 1, 500, 1000};
    const RatioSearch search(lambda);
    std::size_t n_with_several = 0;
    for (int trial = 0; trial < 200; ++trial) {
        std::vector<double> t(lambda.size());
        for (double& value : t) value = stream.normal() * std::exp(stream.uniform(-2, 2));
        const RemlProfile profile{lambda, t, 1, 8};

        const double found = profile.deviance(search.best_ratio(profile).value_or(NAN));

        std::vector<double> along{HUGE_VAL, profile.deviance(0)};
        for (int i = -800; i <= 800; ++i) along.push_back(profile.deviance(std::pow(10, i / 100.0)));
        int n_minima = 0;
        for (std::size_t i = 1; i + 1 < along.size(); ++i)
            n_minima += along[i] < std::min(along[i - 1], along[i + 1]);
        n_with_several += n_minima > 1 ? 1 : 0;
        EXPECT_LE(found, std::ranges::min(along) + 1e-9);
    }
    EXPECT_GT(n_with_several, 20);
}

TEST(MixedModel, GivesTheSameBitsOnAnyThreads) {
    FeatureTable values = simulated(700);
    for (std::size_t j = 0; j < values.n_features(); j += 3) values.of(j)[j % 16] = NAN;

    test::expect_same_bits_everywhere([&] {
        std::vector<std::uint64_t> bits;
        for (const auto& tests : fit_features(make_design(balanced), values).contrasts) {
            for (const ContrastTest& test : tests)
                bits.push_back(std::bit_cast<std::uint64_t>(test.q + test.df));
        }
        return bits;
    });
}

}  // namespace
}  // namespace spide::linear
