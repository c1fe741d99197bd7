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

/// Each gene's λ. The distribution of λ over genes is the maximum-likelihood one on a grid, from the
/// residuals alone. A large difference thus counts as a sign of varying patients just as far as other genes
/// show that they can vary.
///
/// With λ unknown, the log density of a null difference x is −½ ∫ E(1 / variance | u) du, for u from 0 to x².
/// So the scatter's posterior mean is averaged harmonically over the way from one scatter to the other, and a
/// normal density with the λ of that average has about the right tail. The posterior at any one point of the
/// way would not do: it leaps to a large λ, and a larger difference then has the smaller statistic.
[[nodiscard]] std::vector<Doubles> scatter_multipliers(std::span<const TileScatter> tiles);

}  // namespace spide
