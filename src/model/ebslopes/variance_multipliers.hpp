#pragma once

#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Each gene's sum of squares in the directions in which patients differ. If its covariance between patients
/// is λ times the shared one, the sum is about (expected + (λ − 1) · sensitivity) · χ²_ν / ν, with
/// ν = expected² / sensitivity.
struct Scatter {
    Doubles observed{};
    Doubles expected{};
    Doubles sensitivity{};
};

struct TileScatter {
    Scatter residuals;  ///< What the distribution of λ is learned from.
    Scatter whole;      ///< The same, with the difference between the conditions left in.
    Doubles usable{};   ///< 1 for the genes that count, and 0 for the others.
};

/// Each gene's posterior mean of λ, given the mean of its two scatters. The distribution of λ over genes is
/// the maximum-likelihood one on a grid, from the residuals alone. A large difference thus counts as a sign
/// of varying patients just as far as other genes show that they can vary, and heavy tails cost nothing where
/// there are none.
///
/// With λ unknown, the log density of a null difference x is −½ ∫ E(1 / variance | u) du, for u from 0 to x².
/// Halfway between the scatters is the midpoint rule for that integral, so a normal density with this λ has
/// about the right tail.
[[nodiscard]] std::vector<Doubles> scatter_multipliers(std::span<const TileScatter> tiles);

}  // namespace spide
