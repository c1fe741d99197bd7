#include "spide/stats/lowess.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Scaled distances up to the first have weight 1, and those past the second have none.
constexpr double flat_within = 0.001;
constexpr double zero_beyond = 0.999;

/// A point at which a line is fitted, and the points [begin, end) that have weight there.
struct Anchor {
    std::size_t point;
    std::size_t begin;
    std::size_t end;
    double inverse_radius;
};

std::vector<Anchor> find_anchors(std::span<const double> x, double span) {
    const std::size_t n = x.size();
    const auto n_near =
        std::clamp<std::size_t>(static_cast<std::size_t>(span * static_cast<double>(n) + 1e-7), 2, n);
    const auto first_where = [&](auto holds) {
        return static_cast<std::size_t>(std::ranges::partition_point(x, std::not_fn(holds)) - x.begin());
    };
    std::vector<Anchor> anchors;
    std::size_t left = 0;
    for (std::size_t point = 0; point < n;) {
        const double at = x[point];
        while (left + n_near < n && at - x[left] > x[left + n_near] - at) ++left;
        const double radius = std::max(at - x[left], x[left + n_near - 1] - at);
        anchors.push_back({point, first_where([&](double v) { return at - v <= zero_beyond * radius; }),
                           first_where([&](double v) { return v - at > zero_beyond * radius; }),
                           radius > 0 ? 1 / radius : 0});
        const double reach = at + 0.01 * (x.back() - x.front());
        point = std::max(first_where([&](double v) { return v > at; }),
                         first_where([&](double v) { return v > reach; }) - 1);
    }
    return anchors;
}

double fit_line(const Anchor& anchor, std::span<const double> x, std::span<const double> y,
                std::span<const double> robustness) {
    // Two running sums of each kind let the compiler use vectors while the order of addition stays fixed.
    using Pair = double __attribute__((vector_size(16)));
    std::array<Pair, 5> sums{};
    const auto add = [&](Pair xs, Pair ys, Pair weights) {
        const Pair d = xs - x[anchor.point];
        const Pair u = (d < 0 ? -d : d) * anchor.inverse_radius;
        const Pair rest = 1 - (u > flat_within ? u * u * u : Pair{});
        const Pair w = rest * rest * (rest * weights);
        sums[0] += w;
        sums[1] += w * d;
        sums[2] += w * d * d;
        sums[3] += w * ys;
        sums[4] += w * d * ys;
    };
    std::size_t j = anchor.begin;
    for (; j + 1 < anchor.end; j += 2) {
        add(Pair{x[j], x[j + 1]}, Pair{y[j], y[j + 1]}, Pair{robustness[j], robustness[j + 1]});
    }
    if (j < anchor.end) add(Pair{x[j], x[j]}, Pair{y[j], y[j]}, Pair{robustness[j], 0});

    const double total = sums[0][0] + sums[0][1];
    if (total <= 0) return y[anchor.point];
    const auto average = [&](std::size_t kind) { return (sums[kind][0] + sums[kind][1]) / total; };
    const double mean_d = average(1);
    const double variance_d = average(2) - mean_d * mean_d;
    const double mean_y = average(3);
    if (!(std::sqrt(variance_d) > 0.001 * (x.back() - x.front()))) return mean_y;
    return mean_y - mean_d * (average(4) - mean_d * mean_y) / variance_d;
}

void fit_curve(std::span<const Anchor> anchors, std::span<const double> x, std::span<const double> y,
               std::span<const double> robustness, std::span<double> fitted) {
    std::size_t previous = 0;
    for (const Anchor& anchor : anchors) {
        fitted[anchor.point] = fit_line(anchor, x, y, robustness);
        const double slope = (fitted[anchor.point] - fitted[previous]) / (x[anchor.point] - x[previous]);
        for (std::size_t j = previous + 1; j < anchor.point; ++j) {
            fitted[j] = fitted[previous] + slope * (x[j] - x[previous]);
        }
        previous = anchor.point;
    }
    std::ranges::fill(fitted.subspan(previous + 1), fitted[previous]);
}

}  // namespace

std::vector<double> lowess(std::span<const double> x, std::span<const double> y,
                           const LowessOptions& options) {
    const std::size_t n = x.size();
    if (n < 2) return {y.begin(), y.end()};
    const std::vector<Anchor> anchors = find_anchors(x, options.span);
    std::vector<double> fitted(n);
    std::vector<double> robustness(n, 1);
    std::vector<double> residuals(n);
    const double largest = std::abs(std::ranges::max(y, {}, [](double value) { return std::abs(value); }));
    fit_curve(anchors, x, y, robustness, fitted);
    for (int pass = 0; pass < options.robustness_passes; ++pass) {
        for (std::size_t j = 0; j < n; ++j) residuals[j] = std::abs(y[j] - fitted[j]);
        const double limit = 6 * median(residuals);
        // Where the curve passes through most points, the residuals are rounding errors and say nothing.
        if (limit <= std::max(1e-7 * mean(residuals), 1e-12 * largest)) break;
        for (std::size_t j = 0; j < n; ++j) {
            const double u = residuals[j] / limit;
            robustness[j] = u <= flat_within ? 1 : u > zero_beyond ? 0 : (1 - u * u) * (1 - u * u);
        }
        fit_curve(anchors, x, y, robustness, fitted);
    }
    return fitted;
}

}  // namespace spide
