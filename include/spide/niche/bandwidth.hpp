#pragma once

#include <span>

#include "spide/data/cohort.hpp"

namespace spide {

/// The cells within two bandwidths of a typical one, which have six sevenths of the kernel's weight.
[[nodiscard]] double typical_neighbours(const Cohort& cohort, double sigma);

/// With fewer such neighbours, a density is little more than whether one cell happens to lie close.
inline constexpr double least_neighbours = 3;
/// In tissue the default bandwidth takes in 50 to 300 cells, and about 5 if micrometres are really pixels.
inline constexpr double least_neighbours_by_default = 10;

/// Throws InputError for a bandwidth at which densities say next to nothing, as when the coordinates are in
/// another unit: one with fewer than `min_neighbours`, or above the typical section's longer side or 500
/// times the typical distance from a cell to its nearest neighbour.
void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas,
                      double min_neighbours = least_neighbours);

}  // namespace spide
