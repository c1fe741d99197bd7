#pragma once

#include <cstdint>
#include <span>
#include <variant>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Counts, genes × cells, in tiles of 16 genes. A tile holds cell after cell in the narrowest integer
/// that fits its largest count, so most entries take one byte and none is clipped. Lanes past the last
/// gene hold 0. Different tiles may be written from different threads.
class CountMatrix {
public:
    using Tile = std::variant<std::vector<Lanes<std::uint8_t>>, std::vector<Lanes<std::uint16_t>>,
                              std::vector<Lanes<std::uint32_t>>>;

    CountMatrix() = default;
    /// All zero.
    CountMatrix(std::size_t n_genes, std::size_t n_cells);

    [[nodiscard]] std::size_t n_genes() const { return n_genes_; }
    [[nodiscard]] std::size_t n_cells() const { return n_cells_; }
    [[nodiscard]] std::size_t n_tiles() const { return tiles_.size(); }
    [[nodiscard]] const Tile& tile(std::size_t tile) const { return tiles_[tile]; }

    [[nodiscard]] std::uint32_t at(std::size_t gene, std::size_t cell) const;
    void set(std::size_t gene, std::size_t cell, std::uint32_t count);
    /// Writes one tile's counts for the cells from `first_cell` on.
    void set_cells(std::size_t tile, std::size_t first_cell, std::span<const Lanes<std::uint32_t>> counts);

    /// The total over all genes in each of the given cells.
    [[nodiscard]] std::vector<double> cell_totals(std::span<const std::uint32_t> cells) const;

    /// The given genes, in the given order.
    [[nodiscard]] CountMatrix select_genes(std::span<const std::size_t> genes) const;
    /// Drops all but the given genes, which must ascend. It needs little memory beyond the matrix's own.
    void keep_genes(std::span<const std::size_t> genes);

private:
    void widen(std::size_t tile, std::uint32_t count);

    std::size_t n_genes_ = 0;
    std::size_t n_cells_ = 0;
    std::vector<Tile> tiles_;
};

}  // namespace spide
