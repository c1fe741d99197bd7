#pragma once

#include "spide/simulate/cohort.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// Cohorts of cells, and the estimators of condition × niche effects.
[[nodiscard]] const Domain& cohort_domain();

/// The data of one of the task's jobs.
[[nodiscard]] SimulatedCohort simulate_task(const Task& task, Seed seed);

}  // namespace spide::study
