#pragma once

#include <span>
#include <vector>

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/simulate/cohort.hpp"
#include "study/plan/domain.hpp"

// What the estimates of a trend, a stage, the pooled test or a gene set should be.

namespace spide::study {

/// Throws InputError where the data lack what the options name, or their truth is unknown for these tests.
void check_targets(const Task& task, const FitOptions& options);

/// For genes × Fit::pairs, under the fit's comparison. Each row's is at its own bandwidth, if it names one of
/// `sigma`. Otherwise there must be just one.
[[nodiscard]] std::vector<double> true_estimates(const SimulatedCohort& data, const Fit& fit,
                                                 std::span<const double> sigma);

/// A truth whose genes are the cohort's sets. A set's effect is the mean of its members' `effects`, which are
/// as above.
[[nodiscard]] Truth truth_of_sets(const SimulatedCohort& data, std::span<const TypePair> pairs,
                                  std::span<const double> effects);

}  // namespace spide::study
