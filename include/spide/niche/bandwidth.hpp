#pragma once

#include <span>

#include "spide/data/cohort.hpp"

namespace spide {

/// Throws InputError for a bandwidth at which densities say nothing, as when the coordinates are in another
/// unit: one above the typical section's longer side, or outside a fifth to 500 times the typical distance
/// from a cell to its nearest neighbour.
void check_bandwidths(const Cohort& cohort, std::span<const double> sigmas);

}  // namespace spide
