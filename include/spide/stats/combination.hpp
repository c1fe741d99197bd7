#pragma once

#include <cstddef>

namespace spide {

// Both ways to combine p-values add up a score for each, so a score can serve several combinations.
// Both keep their relative accuracy in the far tail.

/// Cauchy combination (Liu and Xie 2020): cauchy_p of the mean of cauchy_score, tan((½ − p)π).
/// The score is finite at 0 and 1.
[[nodiscard]] double cauchy_score(double p);
[[nodiscard]] double cauchy_p(double mean_score);

/// spiDE keeps each triplet's p this far from 0 and 1 before it takes the Cauchy score.
inline constexpr double cauchy_clamp = 1e-15;

/// Brown's combination of one-sided p-values of correlated normal statistics adds up −2 log p.
[[nodiscard]] double brown_score(double p);

/// The covariance of two such scores, by the cubic of Kost and McDermott (2002). The statistics'
/// correlation is first rounded to 3 decimals and floored at −0.99, as for spiDE's look-up table.
[[nodiscard]] double brown_covariance(double correlation);

/// The combined p-value of `n` scores, given the sum of brown_covariance over their n(n − 1)/2 pairs.
[[nodiscard]] double brown_p(double score_sum, std::size_t n, double covariance_sum);

}  // namespace spide
