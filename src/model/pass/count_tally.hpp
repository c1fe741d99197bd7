#pragma once

#include <array>
#include <vector>

#include "model/pass/populations.hpp"
#include "spide/data/count_matrix.hpp"

namespace spide {

/// The positive counts of one tile over the rows of some populations.
struct CountTally {
    /// How many rows have each count, up to the largest that is tallied. Entry 0 is left at 0.
    std::vector<Lanes<std::uint32_t>> table;
    /// For each gene, the few counts that are too large for the table.
    std::array<std::vector<std::uint32_t>, tile_width> large;
    std::vector<Doubles> population_totals;
};

[[nodiscard]] CountTally tally_counts(const CountMatrix::Tile& tile, const Populations& populations);

}  // namespace spide
