#pragma once

#include <span>
#include <vector>

namespace spide {

struct LowessOptions {
    double span = 0.4;          ///< The share of the points in each local fit; limma's for a variance trend.
    int robustness_passes = 3;  ///< Refits that weigh large residuals down.
};

/// Cleveland's (1979) robust local linear regression of y on x, as R's `lowess` computes it: fitted at
/// points about 1% of the range apart and interpolated between. `x` must be sorted, and all values finite.
[[nodiscard]] std::vector<double> lowess(std::span<const double> x, std::span<const double> y,
                                         const LowessOptions& options = {});

}  // namespace spide
