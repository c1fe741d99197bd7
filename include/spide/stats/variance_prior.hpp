#pragma once

#include <span>
#include <vector>

namespace spide {

/// A scaled inverse χ² prior for each gene's variance.
struct VariancePrior {
    std::vector<double> variance;  ///< Each gene's prior variance, s₀².
    std::vector<double> df;        ///< Each gene's prior df: lower for outliers, and possibly infinite.
};

/// The robust empirical-Bayes fit of Phipson et al. (2016, Ann. Appl. Stat. 10:946) to sample variances
/// `s2` on `df` degrees of freedom, one of each for every gene. The prior variance follows a trend in
/// `covariate`, or is constant if that is empty. This is limma 3.54's `fitFDistRobustly`.
/// A gene with a value that is not finite, or with no df, is left out and gets no prior: variance and df 0.
/// So do all genes if fewer than three are left, or if their median variance is 0.
[[nodiscard]] VariancePrior fit_variance_prior(std::span<const double> s2, std::span<const double> df,
                                               std::span<const double> covariate);

}  // namespace spide
