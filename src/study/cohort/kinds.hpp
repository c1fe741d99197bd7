#pragma once

#include <vector>

#include "study/tables/family_kind.hpp"

namespace spide::study {

/// The families of the spiDE study (Bhuva and Tan), whose tables keep the published names and keys.
[[nodiscard]] std::vector<FamilyKind> cohort_kinds();

}  // namespace spide::study
