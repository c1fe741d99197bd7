#pragma once

#include <span>
#include <vector>

#include "model/strata.hpp"

namespace spide {

/// A log size factor for each of the cohort's cells that is in `strata`, relative to their mean, and 0 for
/// the rest. It is the cell's total count with each gene weighted by its `share` over 1 + its mean, so that
/// no few bright genes decide it.
[[nodiscard]] std::vector<float> log_size_factors(const CountMatrix& counts, const Strata& strata,
                                                  std::span<const double> shares);

}  // namespace spide
