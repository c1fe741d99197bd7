#pragma once

#include <vector>

#include "study/tables/family_kind.hpp"

namespace spide::study {

/// The family `msi`: Simulation 1 of Rogers et al. (2026).
[[nodiscard]] std::vector<FamilyKind> image_kinds();

}  // namespace spide::study
