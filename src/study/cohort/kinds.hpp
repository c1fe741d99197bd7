#pragma once

#include <vector>

#include "study/family_kind.hpp"

namespace spide::planning {

/// The families of the spiDE study (Bhuva and Tan), whose tables keep the published names and keys.
[[nodiscard]] std::vector<FamilyKind> cohort_kinds();

}  // namespace spide::planning
