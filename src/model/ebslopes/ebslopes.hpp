#pragma once

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// spide's own estimator (docs/ebslopes.md): patients' slopes, contrasted between the conditions, rid of what
/// programmes of genes share, and called on local false discovery rates in the pairs of types that pass a
/// permutation test. Its permutations do not depend on the seed.
[[nodiscard]] Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed seed);

}  // namespace spide
