#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spide {

// Sums run in the order given. Too few values give NaN. No value may be NaN unless stated.

[[nodiscard]] double mean(std::span<const double> values);
/// With divisor n − 1.
[[nodiscard]] double variance(std::span<const double> values);
[[nodiscard]] double standard_deviation(std::span<const double> values);
/// Pearson's.
[[nodiscard]] double correlation(std::span<const double> x, std::span<const double> y);

/// Interpolates linearly at position (n − 1) · probability, from 0: R's default, type 7.
[[nodiscard]] double quantile(std::span<const double> values, double probability);
[[nodiscard]] double quantile_of_sorted(std::span<const double> sorted, double probability);
[[nodiscard]] double median(std::span<const double> values);

/// The positions of the values from the smallest up; equal values keep their order. NaN goes to an end.
[[nodiscard]] std::vector<std::size_t> ascending_order(std::span<const double> values);

struct Summary {
    std::size_t n = 0;  ///< The values that are not NaN.
    double mean = 0;
    double sd = 0;
    double median = 0;
    double q1 = 0;
    double q3 = 0;
};

/// Summarises the values that are not NaN.
[[nodiscard]] Summary summarise(std::span<const double> values);

}  // namespace spide
