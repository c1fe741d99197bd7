#pragma once

#include "spide/simulate/cohort.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// The data of one of the task's jobs, from whatever source it has. A generator that fails, or whose output
/// is wrong, is a std::runtime_error.
[[nodiscard]] SimulatedCohort draw_cohort(const Task& task, const JobContext& job);

}  // namespace spide::study
