#include "spide/stats/variance_prior.hpp"

#include <algorithm>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>
#include <numeric>

#include "spide/stats/distributions.hpp"
#include "spide/stats/lowess.hpp"
#include "spide/stats/special.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/tabulated.hpp"
#include "stats/find_root.hpp"
#include "stats/moment_prior.hpp"

namespace spide {
namespace {

/// The shares of the log variances that are clamped, below and above.
constexpr double lower_share = 0.05;
constexpr double upper_share = 0.10;
constexpr double log_half = -std::numbers::ln2;

struct Moments {
    double mean;
    double variance;
};

/// Of a distribution that is clamped at its own quantiles.
Moments clamped_moments(const LogF& distribution) {
    const double low = -distribution.mirrored().upper_quantile(std::log(lower_share));
    const double high = distribution.upper_quantile(std::log(upper_share));
    const auto expectation = [&](auto function) {
        const auto integrand = [&](double x) { return function(x) * std::exp(distribution.log_density(x)); };
        return boost::math::quadrature::gauss<double, 30>::integrate(integrand, low, high) +
               lower_share * function(low) + upper_share * function(high);
    };
    const double mean = expectation([](double x) { return x; });
    return {mean, expectation([&](double x) { return (x - mean) * (x - mean); })};
}

Moments clamped_moments(std::vector<double> sorted) {
    const double low = quantile_of_sorted(sorted, lower_share);
    const double high = quantile_of_sorted(sorted, 1 - upper_share);
    for (double& value : sorted) value = std::clamp(value, low, high);
    return {mean(sorted), variance(sorted)};
}

std::vector<double> gathered(std::span<const double> values, std::span<const std::size_t> positions) {
    std::vector<double> result(positions.size());
    std::ranges::transform(positions, result.begin(), [&](std::size_t i) { return values[i]; });
    return result;
}

/// log s², with each moved to the value that has its tail probability on `common_df`.
std::vector<double> logs_on_common_df(std::span<const double> s2, std::span<const double> df,
                                      double common_df, const MomentPrior& plain) {
    const LogF to(common_df, plain.df);
    std::vector<double> logs(s2.size());
    for (std::size_t g = 0; g < s2.size(); ++g) {
        logs[g] = std::log(s2[g]);
        if (df[g] == common_df) continue;
        const LogF from(df[g], plain.df);
        const double ratio = logs[g] - plain.log_variance[g];
        const double upper = from.log_upper_tail(ratio);
        logs[g] = plain.log_variance[g] +
                  (upper < log_half ? to.upper_quantile(upper)
                                    : -to.mirrored().upper_quantile(from.mirrored().log_upper_tail(-ratio)));
    }
    return logs;
}

/// For log variance ratios sorted upwards: each one's tail probability over the one that its rank
/// implies, at most 1. A low value marks an outlier.
std::vector<double> typicality(std::span<const double> ratios, double df, double prior_df) {
    const LogF distribution(df, prior_df);
    const double sd = std::sqrt(trigamma(df / 2) + (std::isinf(prior_df) ? 0 : trigamma(prior_df / 2)));
    const Tabulated log_tail([&](double x) { return distribution.log_upper_tail(x); }, -5 * sd,
                             std::clamp(ratios.back(), sd, 7 * sd));
    const auto n = static_cast<double>(ratios.size());
    std::vector<double> result(ratios.size());
    for (std::size_t first = 0, end = 0; first < ratios.size(); first = end) {
        while (end < ratios.size() && ratios[end] == ratios[first]) ++end;
        const double share_above = 1 - static_cast<double>(first + end) / (2 * n);
        std::ranges::fill(std::span{result}.subspan(first, end - first),
                          std::min(std::exp(log_tail(ratios[first])) / share_above, 1.0));
    }
    return result;
}

/// Each gene's prior df, for log variance ratios sorted upwards: `prior_df`, or less for outliers.
std::vector<double> outlier_dfs(std::span<const double> ratios, double df, double prior_df) {
    std::vector<double> dfs = typicality(ratios, df, prior_df);
    if (std::isinf(prior_df)) {
        const double pooled_df = static_cast<double>(dfs.size()) * df;
        for (double& value : dfs) value = value < 1 ? value * pooled_df : HUGE_VAL;
    } else {
        // Two steps towards the df at which the largest ratio would be the median.
        double outlier_df = prior_df;
        for (int step = 0; step < 2; ++step) {
            outlier_df *= log_half / LogF(df, outlier_df).log_upper_tail(ratios.back());
        }
        for (double& value : dfs) value = value < 1 ? value * prior_df + (1 - value) * outlier_df : prior_df;

        // The most extreme genes share their lowest running mean.
        double sum = 0;
        double lowest = HUGE_VAL;
        std::size_t n_pooled = 0;
        for (std::size_t count = 1; count <= dfs.size(); ++count) {
            sum += dfs[dfs.size() - count];
            if (const double running = sum / static_cast<double>(count); running < lowest) {
                lowest = running;
                n_pooled = count;
            }
        }
        std::fill_n(dfs.rbegin(), n_pooled, lowest);
    }
    std::partial_sum(dfs.rbegin(), dfs.rend(), dfs.rbegin(),
                     [](double a, double b) { return std::max(a, b); });
    return dfs;
}

VariancePrior as_variance_prior(MomentPrior plain) {
    for (double& value : plain.log_variance) value = std::exp(value);
    std::vector<double> df(plain.log_variance.size(), plain.df);
    return {std::move(plain.log_variance), std::move(df)};
}

/// Needs what fit_moment_prior does.
VariancePrior fit_robustly(std::span<const double> s2, std::span<const double> df,
                           std::span<const double> covariate) {
    const std::size_t n = s2.size();
    MomentPrior plain = fit_moment_prior(s2, df, covariate);
    if (n < 10) return as_variance_prior(std::move(plain));  // Too few to clamp any.

    const double common_df = std::ranges::max(df);
    std::vector<double> residuals = logs_on_common_df(s2, df, common_df, plain);
    // A constant centre would cancel against the clamped mean, so without a covariate none is needed.
    const std::vector<double> trend =
        covariate.empty() ? std::vector<double>(n) : lowess(covariate, residuals);
    for (std::size_t g = 0; g < n; ++g) residuals[g] -= trend[g];
    const std::vector<std::size_t> order = ascending_order(residuals);
    std::vector<double> ratios = gathered(residuals, order);
    const Moments observed = clamped_moments(ratios);

    // The variance is nearly linear in 1/df, where the search has finite ends.
    const auto shortfall = [&](double inverse_df) {
        return observed.variance - clamped_moments(LogF(common_df, 1 / inverse_df)).variance;
    };
    double prior_df = HUGE_VAL;
    if (shortfall(0) > 0) {
        if (std::isinf(plain.df)) return as_variance_prior(std::move(plain));
        prior_df = shortfall(1 / plain.df) >= 0 ? plain.df : 1 / find_root(shortfall, 0, 1 / plain.df);
    }

    const double shift = observed.mean - clamped_moments(LogF(common_df, prior_df)).mean;
    for (double& ratio : ratios) ratio -= shift;
    const std::vector<double> dfs = outlier_dfs(ratios, common_df, prior_df);
    VariancePrior prior{std::vector<double>(n), std::vector<double>(n)};
    for (std::size_t i = 0; i < n; ++i) {
        prior.variance[i] = std::exp(trend[i] + shift);
        prior.df[order[i]] = dfs[i];
    }
    return prior;
}

}  // namespace

VariancePrior fit_variance_prior(std::span<const double> s2, std::span<const double> df,
                                 std::span<const double> covariate) {
    std::vector<std::size_t> genes = ascending_order(covariate);
    if (covariate.empty()) {
        genes.resize(s2.size());
        std::iota(genes.begin(), genes.end(), 0);
    }
    std::erase_if(genes, [&](std::size_t g) {
        return !(df[g] > 0) || !std::isfinite(s2[g] + df[g] + (covariate.empty() ? 0 : covariate[g]));
    });

    VariancePrior prior{std::vector<double>(s2.size()), std::vector<double>(s2.size())};
    std::vector<double> floored = gathered(s2, genes);
    const double floor = 1e-12 * median(floored);
    if (genes.size() < 3 || floor <= 0) return prior;
    for (double& value : floored) value = std::max(value, floor);

    const VariancePrior fitted = fit_robustly(
        floored, gathered(df, genes), covariate.empty() ? std::vector<double>{} : gathered(covariate, genes));
    for (std::size_t i = 0; i < genes.size(); ++i) {
        prior.variance[genes[i]] = fitted.variance[i];
        prior.df[genes[i]] = fitted.df[i];
    }
    return prior;
}

}  // namespace spide
