#pragma once

#include <span>

#include "spide/data/count_matrix.hpp"

namespace spide {

/// Writes counts into a tile from `first_cell` on, and returns the largest. If the tile's integers cannot
/// hold that, what it wrote is of no use.
std::uint32_t narrow_into(CountMatrix::Tile& tile, std::size_t first_cell,
                          std::span<const Lanes<std::uint32_t>> counts);

}  // namespace spide
