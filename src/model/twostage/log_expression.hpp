#pragma once

#include <span>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Turns each row's counts y into log(1 + scale · y) − origin, and adds their squares to `squares`.
/// `scales` has one value for each row.
void to_log_expression(std::span<Floats> rows, std::span<const float> scales, const Floats& origin,
                       Doubles& squares);

}  // namespace spide
