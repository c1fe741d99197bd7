#pragma once

#include <vector>

#include "study/family_kind.hpp"

namespace spide::planning {

/// The family `msi`: Simulation 1 of Rogers et al. (2026).
[[nodiscard]] std::vector<FamilyKind> image_kinds();

}  // namespace spide::planning
