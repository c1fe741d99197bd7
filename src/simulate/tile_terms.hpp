#pragma once

#include <span>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// The log mean in lanes that hold no gene. It gives no count.
inline constexpr float silent = -1000;

/// Sets each cell's log means to Σ_j terms[j] · (its regressor j), summed in that order. `regressors` is
/// cells × terms, cell after cell.
void apply_terms(std::span<const Floats> terms, std::span<const float> regressors,
                 std::span<Floats> log_means);

}  // namespace spide
