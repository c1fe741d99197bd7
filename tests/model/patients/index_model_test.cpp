#include "model/patients/index_model.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "model/inputs/cell_selection.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/simulate/cohort.hpp"

namespace spide {
namespace {

// The reference alternates between ψ and the coefficients, each to its own maximum.
TEST(IndexModel, JointStepsReachTheMaximumOfEveryGeneFromFewCellsOrMany) {
    for (const std::size_t n_per : {25U, 300U}) {
        const CohortParameters parameters{.n_samples = 8,
                                          .n_per = n_per,
                                          .n_genes = 320,
                                          .n_markers = 15,
                                          .n_housekeeping = 50,
                                          .n_planted = 15,
                                          .beta = 3};
        const Cohort cohort = simulate_cohort(parameters, Seed{n_per}).cohort;
        const NicheDensities z = log_densities(cohort, 50);
        std::vector<std::uint32_t> cells(cohort.cells.size());
        std::iota(cells.begin(), cells.end(), 0);
        const IndexModel index(cohort, z, index_cells(cohort, cells, 0, 3));
        const CountModel& model = index.model();
        std::vector<double> penalties(model.design().n_random(), 1e-3);
        penalties.resize(model.design().n_columns());
        const auto objective = [&](std::size_t tile, const TileFit& fit, std::size_t lane) {
            FitSums sums;
            ChunkValues weights;
            TilePredictor(model, tile, fit.coefficients)
                .for_each_chunk(NegativeBinomial(fit.psi),
                                [&](const spide::Chunk& /*chunk*/, const Entries& data) {
                                    fisher_terms(NegativeBinomial(fit.psi), data, weights, sums);
                                });
            double value =
                sums.log_likelihood[lane] + model.histogram(tile).log_coefficients(lane, fit.psi[lane]);
            for (std::size_t j = 0; j < penalties.size(); ++j)
                value -= penalties[j] * std::pow(fit.coefficients[j][lane], 2) / 2;
            return value;
        };

        for (std::size_t tile = 0; tile < model.n_tiles(); ++tile) {
            // With few counts, a gene's likelihood may have no maximum.
            LaneSet genes;
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                genes[lane] = model.histogram(tile).total(lane) >= 20;
            TileFit fit = index.start(tile);
            ASSERT_TRUE(index.converge(tile, genes, fit).none());

            TileFit best = fit;
            for (int round = 0; round < 10; ++round) {
                const Doubles log_psi = best_log_dispersions({model, tile, penalties}, genes, best);
                best.psi = make_lanes<double>([&](std::size_t lane) { return std::exp(log_psi[lane]); });
                ASSERT_TRUE(maximise_likelihood({model, tile, penalties}, genes, {}, best).none());
            }
            for (std::size_t lane = 0; lane < genes_in_tile(tile, model.n_genes()); ++lane) {
                if (!genes[lane]) continue;
                // No more is left to gain than the last step promised, and the rounding of the sums.
                EXPECT_NEAR(objective(tile, fit, lane), objective(tile, best, lane), 0.02)
                    << n_per << " cells, gene " << tile * tile_width + lane;
            }
        }
    }
}

}  // namespace
}  // namespace spide
