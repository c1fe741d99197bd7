#include "spide/data/count_matrix.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <limits>

#include "data/narrowing.hpp"
#include "numerics/blocks.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

template <class To, class From>
CountMatrix::Tile converted(const std::vector<Lanes<From>>& cells) {
    std::vector<Lanes<To>> wider(cells.size());
    std::ranges::transform(cells, wider.begin(), [](const Lanes<From>& cell) {
        return make_lanes<To>([&](std::size_t lane) { return cell[lane]; });
    });
    return wider;
}

template <class Count>
bool holds(const std::vector<Lanes<Count>>& /*cells*/, std::uint32_t count) {
    return count <= std::numeric_limits<Count>::max();
}

template <class Count>
void put(Lanes<Count>& cell, std::size_t lane, std::uint32_t count) {
    cell[lane] = static_cast<Count>(count);
}

template <class Count>
double sum_of(const Lanes<Count>& cell) {
    // The narrowest sum that cannot overflow is the one that vectorises best.
    std::conditional_t<sizeof(Count) < sizeof(int), int, std::int64_t> sum = 0;
#pragma omp simd reduction(+ : sum)
    for (std::size_t lane = 0; lane < tile_width; ++lane) sum += cell[lane];
    return static_cast<double>(sum);
}

}  // namespace

CountMatrix::CountMatrix(std::size_t n_genes, std::size_t n_cells)
    : n_genes_(n_genes), n_cells_(n_cells), tiles_(tiles_for(n_genes)) {
    parallel_for(tiles_.size(), [&](std::size_t tile) { tiles_[tile].emplace<0>(n_cells); });
}

std::uint32_t CountMatrix::at(std::size_t gene, std::size_t cell) const {
    return std::visit([&](const auto& cells) -> std::uint32_t { return cells[cell][gene % tile_width]; },
                      tiles_[gene / tile_width]);
}

void CountMatrix::set(std::size_t gene, std::size_t cell, std::uint32_t count) {
    widen(gene / tile_width, count);
    std::visit([&](auto& cells) { put(cells[cell], gene % tile_width, count); }, tiles_[gene / tile_width]);
}

void CountMatrix::set_cells(std::size_t tile, std::size_t first_cell,
                            std::span<const Lanes<std::uint32_t>> counts) {
    // A tile is seldom too narrow, so it pays to write first and ask afterwards.
    const std::size_t width = tiles_[tile].index();
    widen(tile, narrow_into(tiles_[tile], first_cell, counts));
    if (tiles_[tile].index() != width) narrow_into(tiles_[tile], first_cell, counts);
}

std::vector<double> CountMatrix::cell_totals(std::span<const std::uint32_t> cells) const {
    constexpr std::size_t batch_size = 1024;
    std::vector<double> totals(cells.size());
    for_blocks(cells.size(), batch_size, [&](std::size_t begin, std::size_t end) {
        const auto add = [&](const auto& counts) {
            // A sample of the cells lies anywhere, which the CPU's own prefetcher cannot follow.
            for (std::size_t i = begin; i < end; ++i) hwy::Prefetch(&counts[cells[i]]);
            for (std::size_t i = begin; i < end; ++i) totals[i] += sum_of(counts[cells[i]]);
        };
        for (const Tile& tile : tiles_) std::visit(add, tile);
    });
    return totals;
}

CountMatrix CountMatrix::select_genes(std::span<const std::size_t> genes) const {
    CountMatrix selected(genes.size(), n_cells_);
    parallel_for(selected.n_tiles(), [&](std::size_t tile) {
        std::vector<Lanes<std::uint32_t>> counts(n_cells_);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, genes.size()); ++lane) {
            const std::size_t gene = genes[tile * tile_width + lane];
            const auto gather = [&](const auto& cells) {
                for (std::size_t i = 0; i < n_cells_; ++i) counts[i][lane] = cells[i][gene % tile_width];
            };
            std::visit(gather, tiles_[gene / tile_width]);
        }
        selected.set_cells(tile, 0, counts);
    });
    return selected;
}

void CountMatrix::widen(std::size_t tile, std::uint32_t count) {
    if (std::visit([&](const auto& cells) { return holds(cells, count); }, tiles_[tile])) return;
    const auto wider = [&](const auto& cells) {
        return count <= std::numeric_limits<std::uint16_t>::max() ? converted<std::uint16_t>(cells)
                                                                  : converted<std::uint32_t>(cells);
    };
    tiles_[tile] = std::visit(wider, tiles_[tile]);
}

}  // namespace spide
