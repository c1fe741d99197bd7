#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// The counts that are not 0 in a list of cells: row after row, and by gene within a row.
struct SparseCounts {
    std::vector<std::uint64_t> starts{0};  ///< Of each row's entries, and then their end.
    std::vector<std::uint32_t> genes;
    std::vector<std::uint32_t> counts;
};

/// SparseCounts::starts for these cells, without their entries.
[[nodiscard]] std::vector<std::uint64_t> sparse_starts(const CountMatrix& counts,
                                                       std::span<const std::uint32_t> cells);

[[nodiscard]] SparseCounts sparse_counts(const CountMatrix& counts, std::span<const std::uint32_t> cells);

/// Wherever the cohort keeps its counts. No cell may come twice. A shelf is read a whole type at a time, so
/// ask for one type's cells together.
[[nodiscard]] SparseCounts sparse_counts(const Cohort& cohort, std::span<const std::uint32_t> cells);

/// How many cells to take at a time, so that their sparse counts stay in the cache.
[[nodiscard]] std::size_t cells_in_run(const CountMatrix& counts);

}  // namespace spide
