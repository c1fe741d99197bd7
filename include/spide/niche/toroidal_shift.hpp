#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// Cohort::density_donors for one map of the toroidal-shift null. In each section, all positions move by the
/// same random 20 to 80% of the bounding box, in x and in y apart, and wrap round. A cell's donor is the cell
/// of that section, of any type, nearest to its moved position; of several, the first.
/// The densities so keep their spatial pattern, and lose their tie to the counts.
[[nodiscard]] std::vector<std::uint32_t> toroidal_donors(std::span<const Cell> cells, Stream shifts);

}  // namespace spide
