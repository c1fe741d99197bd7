#include "model/size_factors.hpp"

#include <cmath>
#include <numeric>

#include "model/sweep.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

std::vector<Floats> gene_weights(const CountMatrix& counts, const Strata& strata,
                                 std::span<const double> shares) {
    std::vector<Floats> weights(counts.n_tiles());
    parallel_for(weights.size(), [&](std::size_t tile) {
        const auto totals = stratum_totals(counts.tile(tile), strata);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, counts.n_genes()); ++lane) {
            double total = 0;
            for (const Doubles& stratum : totals) total += stratum[lane];
            const double mean = total / static_cast<double>(strata.n_rows());
            weights[tile][lane] = static_cast<float>(shares[tile * tile_width + lane] / (1 + mean));
        }
    });
    return weights;
}

}  // namespace

std::vector<float> log_size_factors(const CountMatrix& counts, const Strata& strata,
                                    std::span<const double> shares) {
    const auto weights = gene_weights(counts, strata, shares);
    std::vector<double> totals(strata.n_rows());
    parallel_for(strata.runs().size(), [&](std::size_t i) {
        const Run& run = strata.runs()[i];
        RunValues y;
        RunValues sums{};
        for (std::size_t tile = 0; tile < weights.size(); ++tile) {
            const Floats weight = weights[tile];
            load_counts(counts.tile(tile), strata.cells(run), y);
            for (std::size_t row = 0; row < run.size; ++row) {
                for (std::size_t lane = 0; lane < tile_width; ++lane)
                    sums[row][lane] += weight[lane] * y[row][lane];
            }
        }
        // The added 1 keeps an empty cell's factor finite.
        for (std::size_t row = 0; row < run.size; ++row) {
            totals[run.begin + row] = std::accumulate(sums[row].begin(), sums[row].end(), 1.0);
        }
    });

    const double mean_total = mean(totals);
    std::vector<float> factors(counts.n_cells());
    for (std::size_t row = 0; row < totals.size(); ++row) {
        factors[strata.cells()[row]] = static_cast<float>(std::log(totals[row] / mean_total));
    }
    return factors;
}

}  // namespace spide
