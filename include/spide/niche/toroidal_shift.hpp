#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// How far a section's positions move in x and in y, as shares of its bounding box, from 0 up to 1.
using ToroidalShift = std::array<double, 2>;

/// One for each tissue section, in the order of their first cells. Each is uniform over the whole torus: then
/// all cells of a section expect the same densities, and a real slope has the expectation 0. Leaving out the
/// short shifts would turn it into one of the opposite sign. The shifts of a condition's sections form a
/// Latin hypercube, so that a gradient's slope also cancels within each map.
[[nodiscard]] std::vector<ToroidalShift> balanced_shifts(const Cohort& cohort, Stream stream);

/// Cohort::density_donors for one map of the toroidal-shift null. In each section, all positions move by its
/// shift and wrap round. A cell's donor is the cell of that section, of any type, nearest to its moved
/// position; of several, the first. The densities so keep their spatial pattern, and lose their tie to the
/// counts.
[[nodiscard]] std::vector<std::uint32_t> toroidal_donors(std::span<const Cell> cells,
                                                         std::span<const ToroidalShift> shifts);

}  // namespace spide
