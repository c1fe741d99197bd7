#include "model/sweep.hpp"

#include <algorithm>
#include <cmath>

#include "model/moments.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// Unsorted cells in strata of 1 to about 200, with covariates far from 0.
struct RandomCase {
    explicit RandomCase(std::size_t n_covariates) : covariates{n_covariates, {}} {
        cohort.cells.push_back({0, 0, 2, 1});
        for (int i = 0; i < 430; ++i)
            cohort.cells.push_back({0, 0, stream.uniform() < 0.1, stream.uniform() < 0.5});
        covariates.values.resize(cohort.cells.size() * n_covariates);
        for (double& value : covariates.values) value = 50 + stream.normal();
    }

    [[nodiscard]] double term(std::size_t cell, std::size_t term) const {
        return term == 0 ? 1 : covariates.at(cell, term - 1);
    }

    Stream stream{Seed{1}, Purpose::counts};
    Cohort cohort;
    NicheDensities covariates;
};

constexpr std::array<std::size_t, 6> covariate_counts{1, 2, 3, 4, 5, 11};

class Sweep : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Sweep);

TEST(Strata, RunsCoverEachStratumsCellsOnce) {
    const RandomCase c(1);

    const Strata strata(c.cohort, c.covariates);

    std::vector<int> visits(c.cohort.cells.size());
    for (const spide::Run& run : strata.runs()) {
        EXPECT_LE(run.size, spide::Run::max_size);
        const Stratum& stratum = strata.strata()[run.stratum];
        for (const auto cell : strata.cells(run)) {
            visits[cell] +=
                c.cohort.cells[cell].sample == stratum.sample && c.cohort.cells[cell].type == stratum.type;
        }
    }
    EXPECT_EQ(strata.strata().size(), 5U);
    EXPECT_EQ(visits, std::vector(visits.size(), 1));
}

TEST_P(Sweep, LoadsCountsOfEveryWidth) {
    for (const std::uint32_t count : {255U, 65'535U, 4'000'000'000U}) {
        CountMatrix counts(16, 3);
        counts.set(9, 2, count);
        Cohort cohort;
        cohort.cells.resize(3);
        const Strata strata(cohort, {1, std::vector<double>(3)}, std::array{2U, 0U});
        RunValues y;

        load_counts(counts.tile(0), strata, strata.runs()[0], y);

        EXPECT_EQ(y[0], make_lanes<float>([&](std::size_t lane) { return lane == 9 ? count : 0; }));
        EXPECT_EQ(y[1], Floats{});
    }
}

TEST_P(Sweep, PredictorsEqualTheDotProduct) {
    for (const std::size_t n_covariates : covariate_counts) {
        RandomCase c(n_covariates);
        Strata strata(c.cohort, c.covariates);
        std::vector<float> offsets(strata.n_rows());
        for (float& offset : offsets) offset = static_cast<float>(c.stream.normal());
        strata.set_offsets(offsets);
        const CountMatrix counts(1, strata.n_rows());
        std::vector<Doubles> coefficients(strata.strata().size() * strata.n_terms());
        for (auto& lanes : coefficients)
            lanes = make_lanes<double>([&](std::size_t) { return c.stream.normal(); });
        std::vector<float> of_gene(strata.n_rows() + tile_width);
        std::vector<Link> links;
        for (std::uint32_t term = 0; term < coefficients.size(); ++term) links.push_back({term, term});

        const auto predictors = stratum_predictors(strata, links, coefficients);
        predict_gene(strata, predictors, 13, of_gene);
        for (const spide::Run& run : strata.runs()) {
            RunValues eta;
            predict({counts.tile(0), strata, run, &predictors[run.stratum * strata.n_terms()]}, eta);

            for (std::size_t i = 0; i < run.size; ++i) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    double expected = offsets[run.begin + i];
                    for (std::size_t a = 0; a < strata.n_terms(); ++a) {
                        expected += coefficients[run.stratum * strata.n_terms() + a][lane] *
                                    c.term(strata.cells(run)[i], a);
                    }
                    ASSERT_NEAR(eta[i][lane], expected, 1e-6 * (10 + std::abs(expected)));
                }
                ASSERT_NEAR(of_gene[run.begin + i] + offsets[run.begin + i], eta[i][13],
                            1e-6 * (10 + std::abs(eta[i][13])));
            }
        }
    }
}

TEST_P(Sweep, MomentsEqualPlainSums) {
    for (const std::size_t n_covariates : covariate_counts) {
        RandomCase c(n_covariates);
        const Strata strata(c.cohort, c.covariates);
        std::vector<Doubles> scores(strata.strata().size() * strata.n_terms());
        std::vector<Doubles> plain(strata.strata().size() * strata.n_products());
        ProductSums full(strata, Precision::full);
        ProductSums single(strata, Precision::single);

        for (const spide::Run& run : strata.runs()) {
            RunValues weights;
            for (auto& lanes : weights)
                lanes = make_lanes<float>([&](std::size_t) { return c.stream.uniform(); });
            add_scores(strata, run, weights, scores);
            full.add(run, weights);
            single.add(run, weights);
            for (std::size_t i = 0; const auto cell : strata.cells(run)) {
                for (std::size_t a = 0; a < strata.n_terms(); ++a) {
                    for (std::size_t b = 0; b <= a; ++b) {
                        auto& sums = plain[run.stratum * strata.n_products() + packed(a, b)];
                        for (std::size_t lane = 0; lane < tile_width; ++lane) {
                            sums[lane] += weights[i][lane] * c.term(cell, a) * c.term(cell, b);
                        }
                    }
                }
                ++i;
            }
        }

        const auto products = std::move(full).finish();
        const auto rough_products = std::move(single).finish();
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            for (std::size_t i = 0; i < plain.size(); ++i) {
                ASSERT_NEAR(products[i][lane] / plain[i][lane], 1, 1e-12);
                ASSERT_NEAR(rough_products[i][lane] / plain[i][lane], 1, 1e-6);
            }
            for (std::size_t i = 0; i < scores.size(); ++i) {
                const std::size_t at =
                    i / strata.n_terms() * strata.n_products() + packed(i % strata.n_terms(), 0);
                ASSERT_NEAR(scores[i][lane] / plain[at][lane], 1, 1e-6);
            }
        }
    }
}

}  // namespace
}  // namespace spide
