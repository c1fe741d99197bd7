#pragma once

#include <span>

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"

namespace spide {

/// The estimator of spiDE 0.99.37 (Bhuva and Tan): a slope for each patient, and tests between patients.
/// `strata` numbers each sample's slide or batch from 0, or is empty. Throws InputError for several
/// bandwidths, or if no stratum holds both conditions.
[[nodiscard]] Fit fit_slopes(const Cohort& cohort, const FitOptions& options,
                             std::span<const std::uint32_t> strata = {});

}  // namespace spide
