#pragma once

#include <vector>

#include "study/tables/family_kind.hpp"

namespace spide::study {

/// The family `msi-design`: Simulation 2 of Rogers et al. (2026).
[[nodiscard]] std::vector<FamilyKind> means_kinds();

}  // namespace spide::study
