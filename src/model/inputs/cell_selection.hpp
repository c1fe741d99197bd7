#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// 0, 1, 2 and so on.
[[nodiscard]] std::vector<std::uint32_t> every_cell(const Cohort& cohort);

/// The cells of one type, in the samples that have at least `min_cells` of them among `candidates`.
[[nodiscard]] std::vector<std::uint32_t> index_cells(const Cohort& cohort,
                                                     std::span<const std::uint32_t> candidates,
                                                     std::uint32_t type, std::size_t min_cells);

}  // namespace spide
