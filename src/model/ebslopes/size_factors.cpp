#include "model/ebslopes/size_factors.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "numerics/blocks.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

std::vector<Floats> gene_weights(const CountModel& model) {
    std::vector<Floats> weights(model.n_tiles());
    for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
        const std::size_t tile = gene / tile_width;
        const std::size_t lane = gene % tile_width;
        const double mean = model.histogram(tile).total(lane) / static_cast<double>(model.n_rows());
        weights[tile][lane] = static_cast<float>(1 / (1 + mean));
    }
    return weights;
}

}  // namespace

std::vector<float> log_size_factors(const CountModel& model) {
    const Populations& populations = model.populations();
    const auto weights = gene_weights(model);
    std::vector<double> totals(populations.n_rows());
    // Enough chunks in a task that the counts which each asks for in advance are used.
    constexpr std::size_t chunks_per_task = 6;
    for_blocks(populations.chunks().size(), chunks_per_task, [&](std::size_t begin, std::size_t end) {
        const auto chunks = populations.chunks().subspan(begin, end - begin);
        std::vector<ChunkValues> sums(chunks.size());
        for (std::size_t tile = 0; tile < weights.size(); ++tile) {
            for (std::size_t i = 0; i < chunks.size(); ++i)
                add_weighted_counts(model.counts().tile(tile), populations, chunks[i], weights[tile],
                                    sums[i]);
        }
        for (std::size_t i = 0; i < chunks.size(); ++i) {
            // The added 1 keeps an empty cell's factor finite.
            for (std::size_t row = 0; row < chunks[i].size; ++row)
                totals[chunks[i].begin + row] =
                    std::accumulate(sums[i][row].begin(), sums[i][row].end(), 1.0);
        }
    });

    const double mean_total = mean(totals);
    std::vector<float> factors(totals.size());
    std::ranges::transform(totals, factors.begin(),
                           [&](double total) { return static_cast<float>(std::log(total / mean_total)); });
    return factors;
}

}  // namespace spide
