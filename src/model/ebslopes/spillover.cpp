#include "model/ebslopes/spillover.hpp"

#include <algorithm>

#include "model/ebslopes/constants.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

template <class Count>
Doubles mean_counts(const std::vector<Lanes<Count>>& counts, std::span<const std::uint32_t> cells) {
    // Short runs fit in narrow sums, of which a vector holds more.
    constexpr std::size_t run = 256;
    using Sum = std::conditional_t<sizeof(Count) == 1, std::uint16_t, std::uint64_t>;
    Doubles means{};
    for (std::size_t first = 0; first < cells.size(); first += run) {
        std::array<Sum, tile_width> sums{};
        for (const std::uint32_t cell : cells.subspan(first, std::min(run, cells.size() - first))) {
            const Lanes<Count> own = counts[cell];
#pragma omp simd
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                sums[lane] = static_cast<Sum>(sums[lane] + own[lane]);
        }
        for (std::size_t lane = 0; lane < tile_width; ++lane) means[lane] += static_cast<double>(sums[lane]);
    }
    for (double& mean : means) mean /= static_cast<double>(std::max<std::size_t>(cells.size(), 1));
    return means;
}

}  // namespace

std::vector<bool> foreign_genes(const Cohort& cohort) {
    const std::size_t n_types = cohort.types.size();
    std::vector<std::vector<std::uint32_t>> cells(n_types);
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) cells[cell.type].push_back(i++);
    std::vector<Doubles> means(cohort.counts.n_tiles() * n_types);
    parallel_for(cohort.counts.n_tiles(), [&](std::size_t tile) {
        for (std::size_t type = 0; type < n_types; ++type) {
            means[tile * n_types + type] =
                std::visit([&](const auto& counts) { return mean_counts(counts, cells[type]); },
                           cohort.counts.tile(tile));
        }
    });

    std::vector<bool> is_foreign;
    for (std::size_t gene = 0; gene < cohort.counts.n_genes(); ++gene) {
        const auto of_types = std::span{means}.subspan(gene / tile_width * n_types, n_types);
        double largest = 0;
        for (const Doubles& mean : of_types) largest = std::max(largest, mean[gene % tile_width]);
        for (const Doubles& mean : of_types)
            is_foreign.push_back(largest > ebslopes_constants.foreign_ratio * mean[gene % tile_width]);
    }
    return is_foreign;
}

}  // namespace spide
