#pragma once

#include <cmath>

#include "spide/niche/density.hpp"

namespace spide {

/// The covariates of the count models: z = log(1 + D) at one bandwidth.
[[nodiscard]] inline NicheDensities log_densities(const Cohort& cohort, double sigma) {
    NicheDensities densities = niche_densities(cohort, sigma);
    for (double& value : densities.values) value = std::log1p(value);
    return densities;
}

}  // namespace spide
