#include "model/twostage/twostage.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "model/twostage/least_squares.hpp"
#include "spide/model/testing.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"
#include "support/reference_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

std::vector<TripletEstimate> estimates(const Cohort& cohort, const FitOptions& options = {}) {
    return fit_twostage(cohort, options, {}).bandwidths.back().triplets;
}

bool same(const TripletEstimate& a, const TripletEstimate& b) {
    return a.status == b.status &&
           (a.status != TripletStatus::ok || (a.estimate == b.estimate && a.se == b.se));
}

class TwoStageKernels : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(TwoStageKernels);

TEST_P(TwoStageKernels, MatchTheReference) {
    const Cohort& cohort = test::reference_cohort();
    const auto table = test::reference_table("twostage");
    std::map<std::string, std::size_t> rows;
    for (std::size_t row = 0; row < table.n_rows(); ++row) {
        rows[table.text("gene")[row] + table.text("index")[row] + table.text("niche")[row]] = row;
    }

    const Fit fit = fit_twostage(cohort, {}, {});
    const auto tests = test_triplets(fit, {});

    ASSERT_EQ(tests.size(), rows.size());
    for (std::size_t i = 0; i < tests.size(); ++i) {
        const TypePair pair = fit.pairs[i % 6];
        const std::string key = cohort.genes[i / 6] + cohort.types[pair.index] + cohort.types[pair.niche];
        const auto expected = [&](const char* column) { return std::stod(table.text(column)[rows.at(key)]); };
        ASSERT_EQ(tests[i].status, expected("s2") == 0 ? TripletStatus::no_counts : TripletStatus::ok) << key;
        if (tests[i].status != TripletStatus::ok) continue;
        ASSERT_NEAR(tests[i].t, expected("t"), 1e-3) << key;
        ASSERT_NEAR(tests[i].estimate, expected("coef"), 1e-3 * tests[i].se) << key;
        ASSERT_NEAR(tests[i].df / expected("df_total"), 1, 1e-3) << key;
        // The reference counts the few genes without counts among its tests.
        ASSERT_NEAR(tests[i].q / expected("q"), 1, 0.02) << key;
    }
}

TEST_P(TwoStageKernels, StageOneIsLeastSquaresEvenForABrightGeneAndRedundantCovariates) {
    constexpr std::size_t n = 201;
    Cohort cohort;
    cohort.counts = CountMatrix(1, n);
    cohort.cells.resize(n);
    NicheDensities covariates{3, {}};
    Stream stream({1}, Purpose::counts);
    std::vector<double> x;
    std::vector<double> y;
    for (std::size_t i = 0; i < n; ++i) {
        x.push_back(100 + stream.uniform());
        cohort.counts.set(0, i, static_cast<std::uint32_t>(1000 * x[i] + 2000 * stream.uniform()));
        y.push_back(std::log1p(0.5 * cohort.counts.at(0, i)));
        covariates.values.insert(covariates.values.end(), {7, x[i], 3 * x[i]});
    }

    const PopulationSlopes fit(cohort.counts, Populations(cohort, covariates), std::vector(n, 0.5F));

    const double r = correlation(x, y);
    EXPECT_NEAR(fit.slope(0, 0, 1)[0] / (r * std::sqrt(variance(y) / variance(x))), 1, 1e-4);
    EXPECT_NEAR(fit.residual_variance(0, 0)[0] / ((1 - r * r) * variance(y) * (n - 1) / (n - 2)), 1, 1e-4);
    EXPECT_NEAR(fit.unscaled_variance(0, 1) * variance(x) * (n - 1), 1, 1e-6);
    EXPECT_EQ(fit.unscaled_variance(0, 0), 0);
    EXPECT_EQ(fit.unscaled_variance(0, 2), 0);
}

/// The reference case has τ² = 0 throughout. Here the slopes vary so much between samples that τ² swamps
/// their own variances, and the weighted difference must become the plain one.
TEST(TwoStage, LargeVarianceBetweenSamplesEvensOutTheWeights) {
    Cohort cohort = test::reference_cohort();
    const NicheDensities densities = niche_densities(cohort, 50);
    cohort.counts = CountMatrix(2, cohort.cells.size());
    const auto slope_in = [](std::uint32_t sample) { return 0.01 * sample * sample / 10; };
    Stream stream({1}, Purpose::counts);
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const std::uint32_t sample = cohort.cells[i].sample;
        const double noise = sample < 2 ? 0 : 1e-3 * stream.uniform();
        const auto count =
            static_cast<std::uint32_t>(1e5 * std::exp(slope_in(sample) * densities.at(i, 1) + noise));
        cohort.counts.set(0, i, count);
        cohort.counts.set(1, i, 1'000'000 - count);
    }
    double plain = 0;
    for (std::uint32_t s = 0; s < 10; ++s) plain += (cohort.samples[s].responder ? 1 : -1) * slope_in(s) / 5;
    FitOptions options;
    options.min_cells = 10;

    EXPECT_NEAR(estimates(cohort, options)[0].estimate / plain, 1, 1e-3);
}

TEST(TwoStage, IndexAndBandwidthsSelectWithoutChangingAnEstimate) {
    const auto all = estimates(test::reference_cohort());
    FitOptions options;
    options.index = {"B"};
    options.sigma = {20, 50};

    const auto selected = estimates(test::reference_cohort(), options);

    ASSERT_EQ(selected.size(), all.size() / 3);
    for (std::size_t i = 0; i < selected.size(); ++i)
        ASSERT_TRUE(same(selected[i], all[i / 2 * 6 + 2 + i % 2]));
}

TEST(TwoStage, NothingIsTestedWithoutEnoughCells) {
    FitOptions options;
    options.min_cells = 121;
    options.niche = {"B"};

    const auto triplets = estimates(test::reference_cohort(), options);

    EXPECT_EQ(std::ranges::count(triplets, TripletStatus::too_few_samples, &TripletEstimate::status),
              2 * 299);
}

TEST(TwoStage, ThreadsChangeNoBit) {
    const std::size_t before = thread_count();
    set_thread_count(1);
    const auto one = estimates(test::reference_cohort());
    set_thread_count(3);
    const auto three = estimates(test::reference_cohort());
    set_thread_count(before);

    EXPECT_TRUE(std::ranges::equal(one, three, same));
}

}  // namespace
}  // namespace spide
