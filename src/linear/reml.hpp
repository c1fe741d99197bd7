#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace spide::linear {

/// Below this, a ratio of the subjects' variance to the residual one counts as 0.
inline constexpr double least_ratio = 1e-8;

/// One feature's restricted likelihood as a function of that ratio γ. Up to a constant, −2 times its log is
///
///     D(γ) = ν ln R(γ) + Σ_k ln(1 + γ λ_k),   R(γ) = within + Σ_k t_k² / (1 + γ λ_k).
struct RemlProfile {
    std::span<const double> lambda;
    std::span<const double> t;  ///< The values' coordinates along the subjects' part of Projection::basis.
    double within = 0;          ///< The sum of squares that the whole basis leaves.
    double nu = 0;              ///< ν: the observations less the fixed effects.

    struct Point {
        double squares = 0;    ///< The weighted sum of squares, R(γ).
        double fall = 0;       ///< How fast that falls with γ, relative to its size: −R′ / R.
        double slope = 0;      ///< The deviance's first derivative, D′(γ).
        double curvature = 0;  ///< Its second derivative, D″(γ).
    };

    [[nodiscard]] Point at(double ratio) const;
    [[nodiscard]] double deviance(double ratio) const;
};

/// Finds the least of the minima of D. The slope is tabulated at 0 and from 10⁻⁸ to 10⁸, four times in each
/// decade, which for a feature takes two products of a matrix with its t².
class RatioSearch {
public:
    explicit RatioSearch(std::span<const double> lambda);

    /// Nothing if D is still falling at the end of the table, with no minimum before.
    [[nodiscard]] std::optional<double> best_ratio(const RemlProfile& profile) const;

private:
    static constexpr std::size_t n_ratios = 66;
    using Row = std::array<double, n_ratios>;

    Row ratios_{};
    Row trace_{};                ///< At each ratio, the slope of D's second term: Σ_k λ_k / (1 + γ λ_k).
    std::vector<Row> shrunken_;  ///< For each k, 1 / (1 + γ λ_k).
};

}  // namespace spide::linear
