#include "spide/data/count_matrix.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cstring>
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

using ByteTile = std::vector<Lanes<std::uint8_t>>;

/// Copies `n` neighbouring lanes into lanes that hold 0.
void copy_lanes(const ByteTile& source, std::size_t from, ByteTile& target, std::size_t to, std::size_t n) {
    if (source.empty()) return;
    // A whole vector, read from off its boundary, reaches into the cells on either side. These two lack one.
    for (const std::size_t cell : {std::size_t{0}, source.size() - 1})
        std::copy_n(&source[cell][from], n, &target[cell][to]);
    const auto mask =
        make_lanes<std::uint8_t>([&](std::size_t lane) { return lane >= to && lane < to + n ? 0xFF : 0; });
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(source.data());
    const std::span cells{target};
    for (std::size_t cell = 1; cell + 1 < cells.size(); ++cell) {
        Lanes<std::uint8_t> shifted;
        std::memcpy(&shifted, bytes + (cell * tile_width + from - to), tile_width);
#pragma omp simd
        for (std::size_t lane = 0; lane < tile_width; ++lane)
            cells[cell][lane] |= static_cast<std::uint8_t>(shifted[lane] & mask[lane]);
    }
}

/// Fills a tile with up to 16 genes, whose own tiles hold bytes too. Genes that a filter keeps come in long
/// runs, and a run takes no longer than a single gene.
void copy_byte_genes(std::span<const CountMatrix::Tile> tiles, std::span<const std::size_t> genes,
                     ByteTile& target) {
    for (std::size_t first = 0, end = 1; first < genes.size(); first = end++) {
        while (end < genes.size() && genes[end] == genes[end - 1] + 1 && genes[end] % tile_width != 0) ++end;
        copy_lanes(std::get<ByteTile>(tiles[genes[first] / tile_width]), genes[first] % tile_width, target,
                   first, end - first);
    }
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
        const auto own = genes.subspan(tile * tile_width, genes_in_tile(tile, genes.size()));
        const auto in_bytes = [&](std::size_t gene) {
            return std::holds_alternative<ByteTile>(tiles_[gene / tile_width]);
        };
        if (std::ranges::all_of(own, in_bytes))
            return copy_byte_genes(tiles_, own, std::get<ByteTile>(selected.tiles_[tile]));

        std::vector<Lanes<std::uint32_t>> counts(n_cells_);
        for (std::size_t lane = 0; lane < own.size(); ++lane) {
            const std::size_t gene = own[lane];
            const auto gather = [&](const auto& cells) {
                for (std::size_t i = 0; i < n_cells_; ++i) counts[i][lane] = cells[i][gene % tile_width];
            };
            std::visit(gather, tiles_[gene / tile_width]);
        }
        selected.set_cells(tile, 0, counts);
    });
    return selected;
}

void CountMatrix::keep_genes(std::span<const std::size_t> genes) {
    if (genes.size() == n_genes_) return;
    // No gene moves to a later tile, so each batch replaces only tiles that the batches after it do not read.
    const std::size_t batch_size = 4 * thread_count() * tile_width;
    for (std::size_t first = 0; first < genes.size(); first += batch_size) {
        CountMatrix batch = select_genes(genes.subspan(first, std::min(batch_size, genes.size() - first)));
        std::ranges::move(batch.tiles_, &tiles_[first / tile_width]);
    }
    n_genes_ = genes.size();
    tiles_.resize(tiles_for(n_genes_));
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
