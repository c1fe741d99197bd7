#pragma once

#include <array>
#include <span>
#include <vector>

namespace spide {

/// A log-likelihood at edgeR's grid of dispersions, ψ = 0.1 · 2^(k − 10).
using DispersionCurve = std::array<double, 21>;

[[nodiscard]] double grid_dispersion(double k);

/// The ψ at the top of the cubic spline through the curve, beside its best grid point. The spline has the end
/// conditions of Forsythe, Malcolm and Moler.
[[nodiscard]] double best_dispersion(const DispersionCurve& curve);

/// For each gene, the tricube-weighted mean of the curves of the genes nearest to it in abundance; the share
/// `span` of all genes takes part. Like edgeR, through locfit, it takes that mean at a few knots, halving
/// each interval until it is at most 0.8 bandwidths long, and interpolates linearly.
[[nodiscard]] std::vector<DispersionCurve> smooth_curves(std::span<const DispersionCurve> curves,
                                                         std::span<const double> abundances, double span);

}  // namespace spide
