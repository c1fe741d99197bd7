#pragma once

#include "study/plan/domain.hpp"

namespace spide::study {

/// Cohorts of cells, and the estimators of condition × niche effects.
[[nodiscard]] const Domain& cohort_domain();

}  // namespace spide::study
