#pragma once

#include <span>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Sixteen counts and how many cells have each. Unused lanes have no cells, and any count that is large
/// enough.
struct WeightedCounts {
    Doubles counts;
    Doubles n_cells;
};

/// From here on Stirling's series, as far as it is taken, is good to 10⁻¹¹.
inline constexpr double least_stirling_count = 16;

/// Σ n_cells · f(count + shift), for f = log Γ less its constant term, and for its first two derivatives.
struct GammaSums {
    double log_gamma = 0;
    double digamma = 0;
    double trigamma = 0;
};

[[nodiscard]] GammaSums gamma_sums(std::span<const WeightedCounts> terms, double shift);

}  // namespace spide
