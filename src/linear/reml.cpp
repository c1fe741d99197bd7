#include "linear/reml.hpp"

#include <cmath>

namespace spide::linear {
namespace {

/// Newton's method on D′, kept within the bracket by bisection.
double minimum_between(const RemlProfile& profile, double low, double high) {
    const double tolerance = 1e-12 * high;
    double ratio = (low + high) / 2;
    double step = high;
    while (std::abs(step) > tolerance) {
        const RemlProfile::Point point = profile.at(ratio);
        (point.slope < 0 ? low : high) = ratio;
        const double next = ratio - point.slope / point.curvature;
        const bool converges = next >= low && next <= high && 2 * std::abs(next - ratio) < std::abs(step);
        step = (converges ? next : (low + high) / 2) - ratio;
        ratio += step;
    }
    return ratio;
}

}  // namespace

RemlProfile::Point RemlProfile::at(double ratio) const {
    double squares = within;
    double first = 0;
    double second = 0;
    double trace = 0;
    double trace_of_square = 0;
    for (std::size_t k = 0; k < lambda.size(); ++k) {
        const double shrunken = 1 / (1 + ratio * lambda[k]);
        const double rate = lambda[k] * shrunken;
        const double term = t[k] * t[k] * shrunken;
        squares += term;
        first += term * rate;
        second += term * rate * rate;
        trace += rate;
        trace_of_square += rate * rate;
    }
    const double fall = first / squares;
    return {squares, fall, trace - nu * fall, nu * (2 * second / squares - fall * fall) - trace_of_square};
}

double RemlProfile::deviance(double ratio) const {
    double sum = nu * std::log(at(ratio).squares);
    for (const double value : lambda) sum += std::log1p(ratio * value);
    return sum;
}

RatioSearch::RatioSearch(std::span<const double> lambda) : shrunken_(lambda.size()) {
    const double step = std::sqrt(std::sqrt(10.0));
    for (std::size_t i = 1; i < n_ratios; ++i) ratios_[i] = i == 1 ? least_ratio : ratios_[i - 1] * step;
    for (std::size_t k = 0; k < lambda.size(); ++k) {
        for (std::size_t i = 0; i < n_ratios; ++i) {
            shrunken_[k][i] = 1 / (1 + ratios_[i] * lambda[k]);
            trace_[i] += lambda[k] * shrunken_[k][i];
        }
    }
}

std::optional<double> RatioSearch::best_ratio(const RemlProfile& profile) const {
    Row squares;
    squares.fill(profile.within);
    Row first{};
    for (std::size_t k = 0; k < shrunken_.size(); ++k) {
        const double square = profile.t[k] * profile.t[k];
        const double weighted = square * profile.lambda[k];
        for (std::size_t i = 0; i < n_ratios; ++i) {
            squares[i] += square * shrunken_[k][i];
            first[i] += weighted * shrunken_[k][i] * shrunken_[k][i];
        }
    }
    const auto rises = [&](std::size_t i) { return trace_[i] * squares[i] >= profile.nu * first[i]; };

    std::optional<double> best;
    if (rises(0)) best = 0;
    for (std::size_t i = 1; i < n_ratios; ++i) {
        if (rises(i - 1) || !rises(i)) continue;
        const double ratio = minimum_between(profile, ratios_[i - 1], ratios_[i]);
        if (!best || profile.deviance(ratio) < profile.deviance(*best)) best = ratio;
    }
    return best;
}

}  // namespace spide::linear
