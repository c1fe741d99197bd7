#pragma once

#include <numeric>

#include "spide/numerics/lanes.hpp"

// For work outside the sweeps, which needs no kernel.

namespace spide {

/// Lane by lane.
inline Doubles& operator+=(Doubles& sum, const Doubles& term) {
    for (std::size_t lane = 0; lane < tile_width; ++lane) sum[lane] += term[lane];
    return sum;
}

/// From the first lane to the last, whatever the CPU's vector width.
[[nodiscard]] inline double sum_over_lanes(const Doubles& lanes) {
    return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

}  // namespace spide
