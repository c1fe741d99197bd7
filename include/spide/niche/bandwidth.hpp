#pragma once

#include <span>

#include "spide/data/cohort.hpp"

namespace spide {

/// The cells within two bandwidths of a typical one, which have six sevenths of the kernel's weight.
[[nodiscard]] double typical_neighbours(const Cohort& cohort, double sigma);

/// Throws InputError for a bandwidth at which densities say next to nothing, as when the coordinates are in
/// another unit: one with fewer than three such neighbours, or above the typical section's longer side or 500
/// times the typical distance from a cell to its nearest neighbour.
void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas);

}  // namespace spide
