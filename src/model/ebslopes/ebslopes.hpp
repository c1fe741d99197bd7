#pragma once

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// A patient with fewer cells of the index type says nothing about a slope's variance.
inline constexpr std::size_t ebslopes_min_cells = 3;

/// spide's own estimator (docs/ebslopes.md): patients' slopes, contrasted between the conditions and called
/// on local false discovery rates. It takes one bandwidth, and draws nothing at random.
[[nodiscard]] Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed seed);

}  // namespace spide
