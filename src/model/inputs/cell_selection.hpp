#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// For each sample, whether any gene has a count in any of its cells among `cells`.
[[nodiscard]] std::vector<bool> samples_with_counts(const Cohort& cohort, std::vector<std::uint32_t> cells);

/// The cells of one type, in the samples that have at least `min_cells` of them among `candidates`, and a
/// count in those.
[[nodiscard]] std::vector<std::uint32_t> index_cells(const Cohort& cohort,
                                                     std::span<const std::uint32_t> candidates,
                                                     std::uint32_t type, std::size_t min_cells);

}  // namespace spide
