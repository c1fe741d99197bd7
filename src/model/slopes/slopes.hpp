#pragma once

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// A patient with fewer cells of the index type is left out.
inline constexpr std::size_t slopes_min_cells = 10;

/// The estimator of spiDE 0.99.37 (Bhuva and Tan): a slope for each patient, and tests between patients.
/// Throws InputError for several bandwidths, or if no population holds both conditions.
[[nodiscard]] Fit fit_slopes(const Cohort& cohort, const FitOptions& options, Seed seed = {});

}  // namespace spide
