#include "spide/stats/combination.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spide/stats/distributions.hpp"

namespace spide {

using std::numbers::pi;

double cauchy_score(double p) {
    // The cotangent of the nearer tail: ½ − p would round a small p away.
    if (p > 0.5) return -1 / std::tan(std::max(1 - p, 0x1p-54) * pi);
    return 1 / std::tan(std::max(p, 1e-300) * pi);
}

double cauchy_p(double mean_score) {
    return std::atan2(1, mean_score) / pi;
}

double brown_score(double p) {
    return -2 * std::log(p);
}

double brown_covariance(double correlation) {
    const double r = std::max(std::rint(correlation * 1000) / 1000, -0.99);
    return r * (3.263 + r * (0.710 + r * 0.027));
}

double brown_p(double score_sum, std::size_t n, double covariance_sum) {
    // A χ² scaled to the sum's mean 2n and variance.
    const auto k = static_cast<double>(n);
    const double variance = 4 * k + 2 * covariance_sum;
    return chi_squared_upper_tail(4 * k / variance * score_sum, 8 * k * k / variance);
}

}  // namespace spide
