#pragma once

#include "spide/model/methods.hpp"

namespace spide {

/// Fits the cohort's measured_part(), and returns the result in terms of the whole cohort. An index type
/// whose cells have no count in one condition is not tested.
[[nodiscard]] Fit fit_measured(decltype(Method::fit) estimator, const Cohort& cohort,
                               const FitOptions& options, Seed seed);

}  // namespace spide
