#pragma once

#include <vector>

#include "model/glm/design.hpp"
#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// The choices that tell spiDE's negative-binomial arms apart.
struct MixedModelParts {
    std::vector<RandomGroup> groups;  ///< None is the fixed mode.
    bool converged = false;           ///< Whether each gene goes on from the shared fit to its own maximum.
};

/// spiDE's model (Bhuva and Tan): variance components, the shared-weight fit, and Wald statistics.
[[nodiscard]] Fit fit_mixed_model(const MixedModelParts& parts, const Cohort& cohort,
                                  const FitOptions& options, Seed seed);

}  // namespace spide
