#include "model/pass/predictors.hpp"

#include <algorithm>
#include <cmath>

#include "model/pass/moments.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// Unsorted cells in populations of 1 to about 200, with covariates far from 0.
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

class Pass : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Pass);

TEST(Populations, ChunksCoverEachPopulationsCellsOnce) {
    const RandomCase c(1);

    const Populations populations(c.cohort, c.covariates);

    std::vector<int> visits(c.cohort.cells.size());
    for (const spide::Chunk& chunk : populations.chunks()) {
        EXPECT_LE(chunk.size, spide::Chunk::max_size);
        const Population& population = populations.all()[chunk.population];
        for (const auto cell : populations.cells(chunk)) {
            visits[cell] += c.cohort.cells[cell].sample == population.sample &&
                            c.cohort.cells[cell].type == population.type;
        }
    }
    EXPECT_EQ(populations.all().size(), 5U);
    EXPECT_EQ(visits, std::vector(visits.size(), 1));
}

TEST_P(Pass, LoadsCountsOfEveryWidth) {
    for (const std::uint32_t count : {255U, 65'535U, 4'000'000'000U}) {
        CountMatrix counts(16, 3);
        counts.set(9, 2, count);
        Cohort cohort;
        cohort.cells.resize(3);
        const Populations populations(cohort, {1, std::vector<double>(3)}, std::array{2U, 0U});
        ChunkValues y;

        load_counts(counts.tile(0), populations, populations.chunks()[0], y);

        EXPECT_EQ(y[0], make_lanes<float>([&](std::size_t lane) { return lane == 9 ? count : 0; }));
        EXPECT_EQ(y[1], Floats{});
    }
}

TEST_P(Pass, PredictorsEqualTheDotProduct) {
    for (const std::size_t n_covariates : covariate_counts) {
        RandomCase c(n_covariates);
        Populations populations(c.cohort, c.covariates);
        const CountMatrix counts(1, populations.n_rows());
        std::vector<Doubles> coefficients(populations.all().size() * populations.n_terms());
        for (auto& lanes : coefficients)
            lanes = make_lanes<double>([&](std::size_t) { return c.stream.normal(); });
        std::vector<float> of_gene(populations.n_rows() + tile_width);
        std::vector<Link> links;
        for (std::uint32_t term = 0; term < coefficients.size(); ++term) links.push_back({term, term});

        const auto predictors = population_predictors(populations, links, coefficients);
        predict_gene(populations, predictors, 13, of_gene);
        for (const spide::Chunk& chunk : populations.chunks()) {
            ChunkValues eta;
            predict(
                {counts.tile(0), populations, chunk, &predictors[chunk.population * populations.n_terms()]},
                eta);

            for (std::size_t i = 0; i < chunk.size; ++i) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    double expected = 0;
                    for (std::size_t a = 0; a < populations.n_terms(); ++a) {
                        expected += coefficients[chunk.population * populations.n_terms() + a][lane] *
                                    c.term(populations.cells(chunk)[i], a);
                    }
                    ASSERT_NEAR(eta[i][lane], expected, 1e-6 * (10 + std::abs(expected)));
                }
                ASSERT_NEAR(of_gene[chunk.begin + i], eta[i][13], 1e-6 * (10 + std::abs(eta[i][13])));
            }
        }
    }
}

TEST_P(Pass, MomentsEqualPlainSums) {
    for (const std::size_t n_covariates : covariate_counts) {
        RandomCase c(n_covariates);
        const Populations populations(c.cohort, c.covariates);
        std::vector<Doubles> scores(populations.all().size() * populations.n_terms());
        std::vector<Doubles> plain(populations.all().size() * populations.n_products());
        ProductSums full(populations);

        for (const spide::Chunk& chunk : populations.chunks()) {
            ChunkValues weights;
            for (auto& lanes : weights)
                lanes = make_lanes<float>([&](std::size_t) { return c.stream.uniform(); });
            add_scores(populations, chunk, weights, scores);
            full.add(chunk, weights);
            for (std::size_t i = 0; const auto cell : populations.cells(chunk)) {
                for (std::size_t a = 0; a < populations.n_terms(); ++a) {
                    for (std::size_t b = 0; b <= a; ++b) {
                        auto& sums = plain[chunk.population * populations.n_products() + packed(a, b)];
                        for (std::size_t lane = 0; lane < tile_width; ++lane) {
                            sums[lane] += weights[i][lane] * c.term(cell, a) * c.term(cell, b);
                        }
                    }
                }
                ++i;
            }
        }

        const auto products = std::move(full).finish();
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            for (std::size_t i = 0; i < plain.size(); ++i) {
                ASSERT_NEAR(products[i][lane] / plain[i][lane], 1, 1e-12);
            }
            for (std::size_t i = 0; i < scores.size(); ++i) {
                const std::size_t at = i / populations.n_terms() * populations.n_products() +
                                       packed(i % populations.n_terms(), 0);
                ASSERT_NEAR(scores[i][lane] / plain[at][lane], 1, 1e-6);
            }
        }
    }
}

}  // namespace
}  // namespace spide
