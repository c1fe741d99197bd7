#pragma once

#include <vector>

#include "model/ebslopes/slope_contrasts.hpp"

namespace spide {

/// What all of an index type's genes together say about each one's effects.
struct EffectPosteriors {
    /// For each slope, the difference that genes without an effect share. It is what the size factors missed.
    std::vector<double> shift;
    std::vector<double> local_fdr;  ///< genes × slopes: the probability that the effect is 0.
    std::vector<double> means;      ///< genes × slopes: posterior means, without the shift.
};

/// Empirical Bayes on the estimates and their covariance, in the manner of Stephens (2017) and Urbut et al.
/// (2019). The prior starts with no effects at all. Components and their slopes are added or dropped one at a
/// time, at prices like BIC's, for as long as that pays.
[[nodiscard]] EffectPosteriors learn_effects(const SlopeContrasts& contrasts);

}  // namespace spide
