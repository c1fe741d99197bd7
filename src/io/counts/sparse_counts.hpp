#pragma once

#include <cstdint>
#include <vector>

#include "spide/data/count_matrix.hpp"

namespace spide {

/// The counts that are not 0 in a run of cells, cell after cell and by gene within a cell.
struct SparseCounts {
    std::vector<std::uint32_t> genes;
    std::vector<std::uint32_t> counts;
};

/// For each cell, and for the end, how many counts that are not 0 come before it.
[[nodiscard]] std::vector<std::uint64_t> sparse_offsets(const CountMatrix& counts);

/// Of the cells from `first` up to `last`.
[[nodiscard]] SparseCounts sparse_counts(const CountMatrix& counts, std::size_t first, std::size_t last);

/// How many cells to take at a time, so that their counts stay in the cache.
[[nodiscard]] std::size_t cells_in_run(const CountMatrix& counts);

}  // namespace spide
