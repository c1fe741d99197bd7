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
    Scatter residuals;  ///< Of the patients around their conditions' means.
    Scatter contrast;   ///< Of those means around the difference that is usual among genes.
    Doubles usable{};   ///< 1 for the genes that count, and 0 for the others.
};

/// Each gene's posterior mean of λ if it has no effect. The distribution of λ over genes is the
/// maximum-likelihood one on a grid, from the residuals alone. A large contrast thus counts as a sign of
/// varying patients just as far as other genes show that they can vary, and heavy tails cost nothing where
/// there are none.
[[nodiscard]] std::vector<Doubles> scatter_multipliers(std::span<const TileScatter> tiles);

}  // namespace spide
