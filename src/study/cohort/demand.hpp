#pragma once

#include "spide/model/methods.hpp"
#include "spide/simulate/cohort_parameters.hpp"
#include "study/demand.hpp"

namespace spide::planning {

/// The peak memory of simulating a cohort.
[[nodiscard]] double cohort_bytes(const CohortParameters& parameters);

/// Of simulating, fitting and scoring.
[[nodiscard]] Demand cohort_demand(const CohortParameters& parameters, const Method& method,
                                   const FitOptions& options);

}  // namespace spide::planning
