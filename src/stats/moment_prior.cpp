#include "stats/moment_prior.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "spide/stats/special.hpp"
#include "spide/stats/summary.hpp"
#include "stats/find_root.hpp"

namespace spide {
namespace {

using Column = std::vector<double>;

double dot(const Column& a, const Column& b) {
    return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Removes from `column` its part along each of the orthonormal `basis`.
void project_out(const std::vector<Column>& basis, Column& column) {
    for (const Column& unit : basis) {
        const double along = dot(unit, column);
        for (std::size_t i = 0; i < column.size(); ++i) column[i] -= along * unit[i];
    }
}

std::vector<double> spline_knots(std::span<const double> x) {
    std::size_t n_distinct = x.empty() ? 0 : 1;
    for (std::size_t i = 1; i < x.size(); ++i) n_distinct += x[i] != x[i - 1];
    const std::size_t n_knots = std::min<std::size_t>(n_distinct, x.size() >= 30 ? 4 : x.size() >= 6 ? 3 : 2);
    if (n_knots < 2) return {};
    std::vector<double> knots(n_knots);
    for (std::size_t k = 0; k < n_knots; ++k) {
        knots[k] = quantile_of_sorted(x, static_cast<double>(k) / static_cast<double>(n_knots - 1));
    }
    knots.erase(std::unique(knots.begin(), knots.end()), knots.end());
    return knots;
}

/// An orthonormal basis of the natural cubic splines in x, from the truncated power form.
std::vector<Column> spline_basis(std::span<const double> x, std::size_t n) {
    const std::vector<double> knots = spline_knots(x);
    const auto ramp = [&](double value, std::size_t knot) {
        const double past = std::max(value - knots[knot], 0.0);
        return past * past * past / (knots.back() - knots[knot]);
    };
    std::vector<Column> basis{Column(n, 1 / std::sqrt(static_cast<double>(n)))};
    for (std::size_t k = 1; k < knots.size(); ++k) {
        Column column(n);
        std::ranges::transform(x, column.begin(), [&](double value) {
            return k == 1 ? value - knots[0] : ramp(value, k - 2) - ramp(value, knots.size() - 2);
        });
        const double before = dot(column, column);
        project_out(basis, column);
        const double after = dot(column, column);
        if (after <= 1e-14 * before) continue;
        const double scale = 1 / std::sqrt(after);
        for (double& value : column) value *= scale;
        basis.push_back(std::move(column));
    }
    return basis;
}

/// The mean of log(χ²_df / df).
double log_chi_squared_mean(double df) {
    return std::isinf(df) ? 0 : digamma(df / 2) - std::log(df / 2);
}

/// The df at which log χ² has this variance.
double df_of_log_variance(double variance) {
    // 1/y < trigamma(y) < 1/y + 1/y², which brackets the root.
    const auto excess = [&](double y) { return 1 / trigamma(y) - 1 / variance; };
    return 2 * find_root(excess, 0.5 / variance, 2 / variance + 2 / std::sqrt(variance));
}

}  // namespace

MomentPrior fit_moment_prior(std::span<const double> s2, std::span<const double> df,
                             std::span<const double> covariate) {
    const std::size_t n = s2.size();
    const double floor = 1e-5 * median(s2);
    Column centred(n);
    double sum_s2 = 0;
    double sum_noise = 0;
    double bias = 0;
    double noise = 0;
    for (std::size_t g = 0; g < n; ++g) {
        if (g == 0 || df[g] != df[g - 1]) {
            bias = log_chi_squared_mean(df[g]);
            noise = trigamma(df[g] / 2);
        }
        centred[g] = std::log(std::max(s2[g], floor)) - bias;
        sum_s2 += std::max(s2[g], floor);
        sum_noise += noise;
    }

    const std::vector<Column> basis = spline_basis(covariate, n);
    Column residuals = centred;
    project_out(basis, residuals);
    const double excess = dot(residuals, residuals) / static_cast<double>(n - basis.size()) -
                          sum_noise / static_cast<double>(n);

    MomentPrior prior{std::move(centred), excess > 0 ? df_of_log_variance(excess) : HUGE_VAL};
    const double shift = log_chi_squared_mean(prior.df);
    for (std::size_t g = 0; g < n; ++g) prior.log_variance[g] += shift - residuals[g];
    // With no spread and no trend, the plain mean is the efficient estimate, and limma's.
    if (std::isinf(prior.df) && basis.size() == 1) {
        std::ranges::fill(prior.log_variance, std::log(sum_s2 / static_cast<double>(n)));
    }
    return prior;
}

}  // namespace spide
