#pragma once

#include <cstddef>
#include <span>
#include <vector>

// The sweeps over spectra as they are read, of any length and alignment. All SIMD targets agree exactly.

namespace spide {

/// Totals, point by point, over spectra that share an m/z axis.
struct PointSums {
    std::vector<double> sums;
    std::vector<double> squares;
    std::vector<double> counts;  ///< Of the values that are not 0.

    void reset(std::size_t n_points);
    /// Adds the values times `factor`.
    void add(std::span<const float> values, double factor = 1);
};

struct SpectrumTotals {
    double sum = 0;
    double squares = 0;
};

[[nodiscard]] SpectrumTotals totals_of(std::span<const float> values);

}  // namespace spide
