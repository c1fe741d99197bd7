#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "compare/feature_list.hpp"
#include "compare/feature_reader.hpp"

namespace spide::compare {

struct RoiSums {
    std::vector<FeatureSums> features;  ///< Of each pixel's values over its divisor.
    std::size_t n_pixels = 0;           ///< Without those whose divisor is under 1% of the usual one.
    double median_divisor = 0;
};

/// Reads only the pixels of the ROI. A median, sum or RMS is over the features for which `divides` is set.
[[nodiscard]] RoiSums sum_roi(const OpenImage& image, std::span<const std::size_t> roi,
                              const FeatureList& features, const std::vector<bool>& divides,
                              Normalise normalise);

}  // namespace spide::compare
