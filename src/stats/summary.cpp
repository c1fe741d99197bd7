#include "spide/stats/summary.hpp"

#include <algorithm>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <numeric>

namespace spide {
namespace {

double covariance(std::span<const double> x, std::span<const double> y) {
    if (x.size() < 2) return std::nan("");
    const double mean_x = mean(x);
    const double mean_y = mean(y);
    double sum = 0;
    for (std::size_t i = 0; i < x.size(); ++i) sum += (x[i] - mean_x) * (y[i] - mean_y);
    return sum / static_cast<double>(x.size() - 1);
}

/// An integer that sorts as the number does.
std::uint64_t sort_key(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value + 0.0);  // Adding 0 turns −0 into +0.
    constexpr std::uint64_t sign = std::uint64_t{1} << 63;
    return (bits & sign) != 0 ? ~bits : bits | sign;
}

std::size_t position_below(std::size_t n, double probability) {
    return static_cast<std::size_t>(static_cast<double>(n - 1) * probability);
}

}  // namespace

double mean(std::span<const double> values) {
    if (values.empty()) return std::nan("");
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

double variance(std::span<const double> values) {
    return covariance(values, values);
}

double standard_deviation(std::span<const double> values) {
    return std::sqrt(variance(values));
}

double correlation(std::span<const double> x, std::span<const double> y) {
    return std::clamp(covariance(x, y) / std::sqrt(variance(x) * variance(y)), -1.0, 1.0);
}

double quantile_of_sorted(std::span<const double> sorted, double probability) {
    if (sorted.empty()) return std::nan("");
    const std::size_t below = position_below(sorted.size(), probability);
    const double share = static_cast<double>(sorted.size() - 1) * probability - static_cast<double>(below);
    if (share == 0 || sorted[below] == sorted[below + 1]) return sorted[below];
    return (1 - share) * sorted[below] + share * sorted[below + 1];
}

double quantile(std::span<const double> values, double probability) {
    // Only the two values around the position need to be in place.
    std::vector<double> copy(values.begin(), values.end());
    if (copy.size() > 1) {
        const auto below =
            copy.begin() + static_cast<std::ptrdiff_t>(position_below(copy.size(), probability));
        std::nth_element(copy.begin(), below, copy.end());
        if (below + 1 != copy.end()) std::iter_swap(below + 1, std::min_element(below + 1, copy.end()));
    }
    return quantile_of_sorted(copy, probability);
}

double median(std::span<const double> values) {
    return quantile(values, 0.5);
}

std::vector<std::size_t> ascending_order(std::span<const double> values) {
    // With the position in its low half, one integer comparison settles ties too, and needs no branch.
    std::vector<__uint128_t> keys(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) keys[i] = __uint128_t{sort_key(values[i])} << 64 | i;
    boost::sort::pdqsort_branchless(keys.begin(), keys.end());
    std::vector<std::size_t> order(values.size());
    std::ranges::transform(keys, order.begin(),
                           [](__uint128_t key) { return static_cast<std::size_t>(key); });
    return order;
}

Summary summarise(std::span<const double> values) {
    std::vector<double> present;
    std::ranges::copy_if(values, std::back_inserter(present),
                         [](double value) { return !std::isnan(value); });
    return {present.size(),  mean(present),           standard_deviation(present),
            median(present), quantile(present, 0.25), quantile(present, 0.75)};
}

}  // namespace spide
