#pragma once

#include <vector>

#include "spide/data/truth.hpp"

namespace spide {

/// What `estimate` aims at with the bandwidth `sigma`, sorted by gene, index and niche. Triplets that are
/// left out are 0.
///
/// Truth::effects hold as they are at their own bandwidth. At another, and for effects that follow ρ or ζ,
/// the effect's term of the log mean is regressed on z = log(1 + density) of all types, by least squares over
/// each condition's index cells, with an intercept for each section. So a triplet can have an effect here
/// that Truth::verdict does not take for a true call. The cohort's counts are not read, and the cost is
/// that of the densities.
[[nodiscard]] std::vector<TrueEffect> true_effects(const Cohort& cohort, const Truth& truth, double sigma);

}  // namespace spide
