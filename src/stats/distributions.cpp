#include "spide/stats/distributions.hpp"

#include <algorithm>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <numbers>

#include "spide/stats/special.hpp"

namespace spide {
namespace {

namespace math = boost::math;
using namespace math::policies;

constexpr policy<promote_double<false>, domain_error<ignore_error>, pole_error<ignore_error>,
                 overflow_error<ignore_error>, evaluation_error<ignore_error>>
    quiet;

/// P(F(2a, 2b) > f)
double f_upper_tail(double f, double a, double b) {
    if (std::isnan(f + a + b)) return std::nan("");
    if (std::isinf(f)) return 0;
    if (f == 0) return 1;
    if (std::isinf(b)) return math::gamma_q(a, a * f, quiet);
    if (std::isinf(a)) return math::gamma_p(b, b / f, quiet);
    // Pass the smaller of x and 1 − x, which carries all its digits.
    const double odds = a * f / b;
    return odds < 1 ? math::ibetac(a, b, odds / (1 + odds), quiet) : math::ibeta(b, a, 1 / (1 + odds), quiet);
}

/// log(Γ(large + small) / (Γ(large) · large^small)), which tends to 0.
double log_gamma_excess(double small, double large) {
    if (std::isinf(large)) return 0;
    if (large < 1e4) return log_gamma(large + small) - log_gamma(large) - small * std::log(large);
    return (large + small - 0.5) * std::log1p(small / large) - small - small / (12 * large * (large + small));
}

}  // namespace

double log_gamma(double x) {
    int sign = 0;
    return lgamma_r(x, &sign);
}

double digamma(double x) {
    return math::digamma(x, quiet);
}

double trigamma(double x) {
    return math::trigamma(x, quiet);
}

double normal_cdf(double z) {
    return std::erfc(-z / std::numbers::sqrt2) / 2;
}

double student_two_sided_p(double t, double df) {
    return std::isinf(df) ? 2 * normal_cdf(-std::abs(t)) : f_upper_tail(t * t, 0.5, df / 2);
}

double chi_squared_upper_tail(double x, double df) {
    return f_upper_tail(x / df, df / 2, HUGE_VAL);
}

LogF::LogF(double df1, double df2) : a_(df1 / 2), b_(df2 / 2) {
    const auto [small, large] = std::minmax(a_, b_);
    log_constant_ = small * std::log(small) - log_gamma(small) + log_gamma_excess(small, large);
}

double LogF::log_density(double x) const {
    const auto [small, large] = std::minmax(a_, b_);
    if (a_ > b_) x = -x;
    const double scaled = small * std::exp(x);
    return log_constant_ + small * x -
           (std::isinf(large) ? scaled : (small + large) * std::log1p(scaled / large));
}

double LogF::log_upper_tail(double x) const {
    const double f = std::exp(x);
    const double tail = f_upper_tail(f, a_, b_);
    if (!(tail < 1e-200)) return std::log(tail);
    // Out here the tail is the density times ₂F₁(1 − a, 1; b + 1; −b/(aF)), whose terms fall quickly.
    double sum = 0;
    double term = 1;
    for (int k = 1; std::abs(term) > 1e-17 * sum && k < 1'000'000; ++k) {
        sum += term;
        term *= (1 - k / a_) / (f * (1 + k / b_));
    }
    return log_density(x) + std::log(sum * (1 / b_ + 1 / (a_ * f)));
}

double LogF::upper_quantile(double log_tail) const {
    // The log tail is concave, so Newton's method converges from anywhere; the cap keeps exp(x) finite.
    double x = 0;
    for (int iteration = 0; iteration < 200; ++iteration) {
        const double at_x = log_upper_tail(x);
        const double step = (at_x - log_tail) * std::exp(at_x - log_density(x));
        const double cap = 2 + std::abs(x) / 2;
        x += std::clamp(step, -cap, cap);
        if (!(std::abs(step) > 1e-8)) break;
    }
    return x;
}

}  // namespace spide
