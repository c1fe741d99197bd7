#pragma once

#include "study/domain.hpp"

namespace spide::planning {

/// Cohorts of cells, and the estimators of condition × niche effects.
[[nodiscard]] const Domain& cohort_domain();

}  // namespace spide::planning
