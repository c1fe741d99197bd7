#include "spide/stats/lowess.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "spide/stats/summary.hpp"
#include "stats/tricube_sums.hpp"

namespace spide {
namespace {

/// A point at which a line is fitted, and the groups [begin, end) that hold its nearest points.
struct Anchor {
    std::size_t point;
    std::size_t begin;
    std::size_t end;
    double radius;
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
        const std::size_t past_ties = first_where([&](double v) { return v > at; });
        anchors.push_back({point, left / tile_width, tiles_for(std::max(left + n_near, past_ties)), radius});
        const double reach = at + 0.01 * (x.back() - x.front());
        point = std::max(past_ties, first_where([&](double v) { return v > reach; }) - 1);
    }
    return anchors;
}

double fit_line(const Anchor& anchor, std::span<const double> x, std::span<const PointGroup> groups) {
    const LineSums sums =
        tricube_sums(groups.subspan(anchor.begin, anchor.end - anchor.begin), x[anchor.point], anchor.radius);
    if (sums.w <= 0) return groups[anchor.point / tile_width].y[anchor.point % tile_width];
    const double mean_d = sums.wd / sums.w;
    const double variance_d = sums.wdd / sums.w - mean_d * mean_d;
    const double mean_y = sums.wy / sums.w;
    if (!(std::sqrt(variance_d) > 0.001 * (x.back() - x.front()))) return mean_y;
    return mean_y - mean_d * (sums.wdy / sums.w - mean_d * mean_y) / variance_d;
}

void fit_curve(std::span<const Anchor> anchors, std::span<const double> x, std::span<const PointGroup> groups,
               std::span<double> fitted) {
    std::size_t previous = 0;
    for (const Anchor& anchor : anchors) {
        fitted[anchor.point] = fit_line(anchor, x, groups);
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
    std::vector<PointGroup> groups(tiles_for(n));
    for (std::size_t j = 0; j < n; ++j) {
        PointGroup& group = groups[j / tile_width];
        group.x[j % tile_width] = x[j];
        group.y[j % tile_width] = y[j];
        group.weight[j % tile_width] = 1;
    }
    std::vector<double> residuals(n);
    const double largest = std::abs(std::ranges::max(y, {}, [](double value) { return std::abs(value); }));
    fit_curve(anchors, x, groups, fitted);
    for (int pass = 0; pass < options.robustness_passes; ++pass) {
        for (std::size_t j = 0; j < n; ++j) residuals[j] = std::abs(y[j] - fitted[j]);
        const double limit = 6 * median(residuals);
        // Where the curve passes through most points, the residuals are rounding errors and say nothing.
        if (limit <= std::max(1e-7 * mean(residuals), 1e-12 * largest)) break;
        for (std::size_t j = 0; j < n; ++j) {
            const double u = residuals[j] / limit;
            groups[j / tile_width].weight[j % tile_width] = u <= flat_within  ? 1
                                                            : u > zero_beyond ? 0
                                                                              : (1 - u * u) * (1 - u * u);
        }
        fit_curve(anchors, x, groups, fitted);
    }
    return fitted;
}

}  // namespace spide
