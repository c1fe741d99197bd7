#pragma once

#include "study/plan/plan.hpp"
#include "study/precision/stopping_rule.hpp"

namespace spide::study {

/// How many replicates a design point has, in its tables too. Without targets, those of the scenario.
/// A failed job has ended, with no values.
[[nodiscard]] Stop stop_of(const Plan& plan, Point point, const Records& records);

}  // namespace spide::study
