#pragma once

#include "spide/model/options.hpp"
#include "spide/simulate/cohort_parameters.hpp"
#include "study/plan/demand.hpp"

namespace spide::study {

/// The peak memory of simulating a cohort.
[[nodiscard]] double cohort_bytes(const CohortParameters& parameters);

/// Of simulating, fitting and scoring. `relative_cost` is as that of a Method.
[[nodiscard]] Demand cohort_demand(const CohortParameters& parameters, double relative_cost,
                                   const FitOptions& options);

/// What a converged arm adds to Demand::seconds however few the cells are. In small samples it is most of its
/// time.
[[nodiscard]] double population_steps_seconds(const CohortParameters& parameters, const FitOptions& options);

}  // namespace spide::study
