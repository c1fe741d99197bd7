#include "model/pass/likelihood.hpp"

#include <algorithm>
#include <cmath>

#include "model/pass/count_histogram.hpp"
#include "model/pass/predictors.hpp"
#include "model/pass/shared_weights.hpp"
#include "spide/numerics/random.hpp"
#include "spide/stats/special.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

double plain_log_likelihood(double y, double eta, double psi) {
    const double x = psi * std::exp(eta);
    return log_gamma(y + 1 / psi) - log_gamma(1 / psi) - log_gamma(y + 1) + y * std::log(x / (1 + x)) -
           std::log1p(x) / psi;
}

/// An odd number of cells, for genes from nearly silent to very bright and from Poisson to wildly dispersed.
class Likelihood : public test::EachTarget {
protected:
    static constexpr std::size_t n = 77;

    Likelihood() {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            psi[lane] = std::array{1e-3, 0.1, 2.0, 100.0}[lane % 4];
            predictor[0][lane] = std::array{-3.0F, 0.0F, 3.0F, 9.0F}[lane / 4];
            predictor[1][lane] = static_cast<float>(stream.uniform(0.5, 1.5));
        }
        predict(source, eta);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            for (std::size_t i = 0; i < n; ++i) {
                counts.set(lane, i,
                           static_cast<std::uint32_t>(std::exp(eta[i][lane]) * stream.uniform(0, 2) +
                                                      stream.uniform()));
            }
        }
        load_counts(counts.tile(0), populations, populations.chunks()[0], y);
        histogram = {counts.tile(0), populations};
        load_entries(NegativeBinomial(psi), source, data);
    }

    [[nodiscard]] Populations random_population() {
        Cohort cohort;
        cohort.cells.resize(n);
        NicheDensities covariate{1, std::vector<double>(n)};
        for (double& value : covariate.values) value = stream.normal();
        return {cohort, covariate};
    }

    [[nodiscard]] double plain_total(std::size_t lane, double shift, double dispersion) const {
        double sum = 0;
        for (std::size_t i = 0; i < n; ++i)
            sum += plain_log_likelihood(y[i][lane], eta[i][lane] + shift, dispersion);
        return sum;
    }

    /// Single precision, relative to the kernel's part of the sum.
    void expect_total(const Doubles& part, std::size_t lane, double shift = 0) const {
        EXPECT_NEAR(part[lane] + histogram.log_coefficients(lane, psi[lane]),
                    plain_total(lane, shift, psi[lane]), 2e-6 * std::abs(part[lane]));
    }

    std::array<Floats, n> y{};
    std::array<Floats, n> eta{};
    Doubles psi{};
    CountHistogram histogram;
    Entries data;
    std::array<Floats, 2> predictor{};
    Stream stream{Seed{3}, Purpose::counts};
    CountMatrix counts{tile_width, n};
    Populations populations = random_population();
    ChunkSource source{counts.tile(0), populations, populations.chunks()[0], predictor.data()};
};
SPIDE_TEST_EACH_TARGET(Likelihood);

TEST(PlainLikelihood, IsGeometricAtADispersionOfOne) {
    EXPECT_NEAR(plain_log_likelihood(2, std::log(3.0), 1), std::log(0.25 * 0.75 * 0.75), 1e-14);
}

TEST_P(Likelihood, EntriesEqualTheirFormulas) {
    const NegativeBinomial genes(psi);
    ChunkValues residuals;
    ChunkValues scores;
    ChunkValues curvatures;
    ChunkValues weights;
    SandwichTerms sandwich;
    NewtonSums newton;
    FitSums fisher;

    working_residuals(source, std::vector(n, 0.5F), residuals);
    newton_terms(genes, data, scores, curvatures, newton);
    fisher_terms(genes, data, weights, fisher);
    sandwich_terms(genes, data, sandwich);

    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        double pearson = 0;
        for (std::size_t i = 0; i < n; ++i) {
            const double count = y[i][lane];
            const double mu = std::exp(static_cast<double>(eta[i][lane]));
            const double inflation = 1 + psi[lane] * mu;
            ASSERT_NEAR(residuals[i][lane], ((count + 0.01) / (mu + 0.01) - 1) / 2, 1e-6 * (1 + count / mu));
            ASSERT_NEAR(scores[i][lane], (count - mu) / inflation, 2e-6 * (count + mu) / inflation);
            ASSERT_NEAR(curvatures[i][lane] * inflation * inflation / (mu * (1 + psi[lane] * count)), 1,
                        2e-6);
            ASSERT_NEAR(weights[i][lane] * inflation / mu, 1, 2e-6);
            ASSERT_EQ(sandwich.scores[i][lane], scores[i][lane]);
            ASSERT_EQ(sandwich.weights[i][lane], weights[i][lane]);

            pearson += (count - mu) * (count - mu) / (mu * inflation);
        }
        EXPECT_NEAR(fisher.pearson[lane] / pearson, 1, 1e-5);
        const auto [least, greatest] =
            std::ranges::minmax(eta, {}, [&](const Floats& row) { return row[lane]; });
        EXPECT_NEAR(newton.least_eta[lane], least[lane], 2e-6);
        EXPECT_NEAR(newton.greatest_eta[lane], greatest[lane], 2e-6);
        expect_total(newton.log_likelihood, lane);
        expect_total(fisher.log_likelihood, lane);
    }
}

TEST_P(Likelihood, WeightsAloneEqualThoseBesideTheLikelihood) {
    const NegativeBinomial genes(psi, Floats::all(1));
    ChunkValues log_likelihoods{};
    ChunkValues expected{};
    add_to_cells(genes, source, log_likelihoods, expected);

    ChunkValues weights{};
    add_weights_to_cells(genes, source, weights);

    EXPECT_EQ(weights, expected);
}

TEST_P(Likelihood, AChunkWithoutSlopesGivesTheBitsOfAnyOther) {
    const auto results_with_slope = [&](float slope) {
        predictor[1].fill(slope);
        std::vector<ChunkValues> results(3);
        add_to_cells(NegativeBinomial(psi, Floats::all(5)), source, results[0], results[1]);
        working_residuals(source, std::vector(n, 0.5F), results[2]);
        return results;
    };

    // That is too little to change a predictor.
    EXPECT_EQ(results_with_slope(0), results_with_slope(1e-30F));
}

TEST_P(Likelihood, TakingTheCellsSumsEmptiesTheirLanes) {
    ChunkValues lanes{};
    for (std::size_t row = 0; row < 3; ++row)
        lanes[row] = make_lanes<float>([&](std::size_t lane) { return row * lane; });
    std::array<float, 3> sums{};

    take_cell_sums(lanes, sums);

    EXPECT_EQ(sums, (std::array{0.0F, 120.0F, 240.0F}));
    EXPECT_EQ(lanes, ChunkValues{});
}

TEST_P(Likelihood, CellSumsApplyTheCap) {
    ChunkValues log_likelihoods{};
    ChunkValues weights{};
    const NegativeBinomial genes(psi, Floats::all(1));

    add_to_cells(genes, source, log_likelihoods, weights);

    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        for (std::size_t i = 0; i < n; ++i) {
            const double x = psi[lane] * std::exp(std::min<double>(eta[i][lane], 1));
            const double expected = y[i][lane] * std::log(x / (1 + x)) - std::log1p(x) / psi[lane];
            ASSERT_NEAR(log_likelihoods[i][lane], expected, 2e-6 * std::abs(expected));
            ASSERT_NEAR(weights[i][lane] * psi[lane] * (1 + x) / x, 1, 2e-6);
        }
    }
}

TEST_P(Likelihood, InterceptsAreMaximaFromAFarStart) {
    const NegativeBinomial genes(psi);
    // Some neighbours share their offsets.
    for (std::size_t i = 1; i < n; ++i) {
        if (i % 7 > 3) eta[i] = eta[i - 1];
    }
    const PooledRows rows({y.begin(), y.end()}, {eta.begin(), eta.end()});
    EXPECT_EQ(rows.n_cells.size(), 44U);
    for (const float start : {-12.0F, 0.0F, 12.0F}) {
        FitSums sums;

        const Floats intercepts = fit_intercepts(genes, rows, Floats::all(start));
        add_shifted_fit(genes, rows, intercepts, sums);

        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const auto at = [&](double away) {
                return plain_total(lane, intercepts[lane] + away, psi[lane]);
            };
            EXPECT_GT(at(0), std::max(at(-1e-3), at(1e-3))) << "lane " << lane << " from " << start;
            expect_total(sums.log_likelihood, lane, intercepts[lane]);
        }
    }
}

TEST_P(Likelihood, DispersionDerivativesEqualFiniteDifferences) {
    DispersionSums sums;
    NewtonSums newton;
    ChunkValues unused;

    add_dispersion_derivatives(NegativeBinomial(psi), data, sums);
    newton_terms(NegativeBinomial(psi), data, unused, unused, newton);

    EXPECT_EQ(newton.dispersion.first, sums.first);
    EXPECT_EQ(newton.dispersion.second, sums.second);

    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        constexpr double h = 2e-3;
        const auto at = [&](double away) { return plain_total(lane, 0, psi[lane] * std::exp(away)); };
        const Derivatives rest = histogram.dispersion_derivatives(lane, psi[lane]);
        // The kernel's part and the histogram's cancel to within the rounding of the total count.
        const double tolerance = 1e-3 + 1e-6 * histogram.total(lane);
        EXPECT_NEAR(sums.first[lane] + rest.first, (at(h) - at(-h)) / (2 * h), tolerance);
        EXPECT_NEAR(sums.second[lane] + rest.second, (at(h) - 2 * at(0) + at(-h)) / (h * h), tolerance);
    }
}

TEST_P(Likelihood, HistogramHoldsEveryCount) {
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        double total = 0;
        double pairs = 0;
        for (const Floats& count : y) {
            total += count[lane];
            pairs += count[lane] * (count[lane] - 1.0);
        }

        EXPECT_EQ(histogram.total(lane), total);
        EXPECT_EQ(histogram.population_totals()[0][lane], total);
        EXPECT_EQ(histogram.pairs(lane), pairs);
    }
}

TEST_P(Likelihood, SaturatedModelHasEachMeanAtItsCount) {
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        double expected = 0;
        for (const Floats& count : y) {
            if (count[lane] > 0)
                expected += plain_log_likelihood(count[lane], std::log(double{count[lane]}), psi[lane]);
        }

        EXPECT_NEAR(histogram.saturated(lane, psi[lane]) + histogram.log_coefficients(lane, psi[lane]),
                    expected, 1e-7);
    }
}

}  // namespace
}  // namespace spide
