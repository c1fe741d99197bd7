#include "spide/linear/sample_size.hpp"

#include <boost/math/distributions/non_central_t.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace spide::linear {
namespace {

namespace math = boost::math;
using InDoubles = math::policies::policy<math::policies::promote_double<false>>;

constexpr std::size_t max_subjects = 1'000'000;

/// n times the variance of the estimated difference.
double variance_of(const Comparison& comparison) {
    return 2 * (comparison.var_residual + (comparison.within_subjects ? 0 : comparison.var_subject));
}

}  // namespace

double level_for_fdr(double fdr, double power, double nulls) {
    return power * fdr / (1 + (1 - fdr) * nulls);
}

double t_power(const Comparison& comparison, std::size_t n) {
    const double df = static_cast<double>(n - 1) * (comparison.within_subjects ? 1 : 2);
    const double critical = math::quantile(
        math::complement(math::students_t_distribution<double, InDoubles>(df), comparison.alpha / 2));
    // Boost's series fails far out. The cap can only make the rule ask for more subjects.
    constexpr double max_shift = 1000;
    const double shift =
        std::abs(comparison.difference) / std::sqrt(variance_of(comparison) / static_cast<double>(n));
    const math::non_central_t_distribution<double, InDoubles> t(df, std::min(shift, max_shift));
    return math::cdf(math::complement(t, critical)) + math::cdf(t, -critical);
}

std::optional<std::size_t> subjects_needed(const Comparison& comparison, double power) {
    // The t test needs a few more than the normal one, whose second tail this formula leaves out.
    const double normal = subjects_by_normal(comparison, power);
    if (!(normal <= max_subjects)) return std::nullopt;
    auto n = std::max<std::size_t>(2, static_cast<std::size_t>(normal));
    while (n > 2 && t_power(comparison, n - 1) >= power) --n;
    while (t_power(comparison, n) < power) ++n;
    return n;
}

double subjects_by_normal(const Comparison& comparison, double power) {
    const math::normal_distribution<double, InDoubles> normal;
    const double z =
        math::quantile(math::complement(normal, comparison.alpha / 2)) + math::quantile(normal, power);
    return variance_of(comparison) * std::pow(z / comparison.difference, 2);
}

}  // namespace spide::linear
