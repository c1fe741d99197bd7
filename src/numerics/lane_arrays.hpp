#pragma once

#include <bitset>
#include <span>

#include "spide/numerics/lanes.hpp"

// Kernels on arrays of equal length, with one array in each lane.

namespace spide {

/// Some of a tile's genes.
using LaneSet = std::bitset<tile_width>;

/// Leaves the other lanes of `to` alone.
void copy_lanes(std::span<const Doubles> from, std::span<Doubles> to, LaneSet lanes);

/// to = from + length · step in the lanes whose length is positive, and `from` in the others.
void step_lanes(std::span<const Doubles> from, std::span<const Doubles> step, const Doubles& length,
                std::span<Doubles> to);

/// Σ x · y
[[nodiscard]] Doubles dot_lanes(std::span<const Doubles> x, std::span<const Doubles> y);

/// Σ weight · x², over as many as there are weights.
[[nodiscard]] Doubles weighted_squares(std::span<const double> weights, std::span<const Doubles> x);

/// Replaces positive values by their logs.
void take_logs(std::span<Doubles> values);

}  // namespace spide
