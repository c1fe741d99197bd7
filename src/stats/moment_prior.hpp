#pragma once

#include <span>
#include <vector>

namespace spide {

/// A scaled inverse χ² prior whose df all genes share.
struct MomentPrior {
    std::vector<double> log_variance;
    double df = 0;
};

/// The plain moment fit of Smyth (2004), with a natural cubic spline in `covariate` unless that is empty.
/// Needs three or more genes, positive `s2`, and a sorted covariate.
[[nodiscard]] MomentPrior fit_moment_prior(std::span<const double> s2, std::span<const double> df,
                                           std::span<const double> covariate);

}  // namespace spide
