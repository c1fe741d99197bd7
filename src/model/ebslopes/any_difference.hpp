#pragma once

#include <span>

#include "model/ebslopes/result_table.hpp"

namespace spide {

/// The table of any difference between the conditions, from those of each level against the reference, which
/// have their q. A row is that of the level with the least q, and then the largest |t|. But its p is the
/// F-test of all levels that are tested there, and it has no interval.
[[nodiscard]] Fit any_difference(std::span<const ResultTable> levels);

}  // namespace spide
