#pragma once

#include <span>

#include "io/text/label_list.hpp"

namespace spide {

/// For each cell, the group of fields of view that touch its own, directly or through others. A group is
/// named after its first field: "fov 12". All fields have one size, which the cells show, and one with few
/// cells is taken to lie wherever it could. So fields are only set apart if they are certain not to touch.
[[nodiscard]] LabelList touching_fields(const LabelList& fovs, std::span<const double> x,
                                        std::span<const double> y);

}  // namespace spide
