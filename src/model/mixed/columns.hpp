#pragma once

#include <span>
#include <vector>

#include "model/glm/design.hpp"
#include "model/inputs/type_selection.hpp"

namespace spide {

/// The columns of spiDE's design, with T a type's indicator, r the condition and z a niche covariate:
/// each sample's random effects; T, z and T·z; T·r, or r alone; and last the triplets T·r·z in the order of
/// `types.pairs`. As published, T·z has no column for the first type, and neither product has one for a
/// type's own niche. A fixed column that depends on those before it is left out.
[[nodiscard]] std::vector<DesignColumn> spide_columns(const Cohort& cohort, const Populations& populations,
                                                      const TypeSelection& types, DesignKind kind,
                                                      std::span<const RandomGroup> groups);

}  // namespace spide
