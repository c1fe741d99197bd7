#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/segment/classes.hpp"

namespace spide {

/// Features, named beforehand, that mark a region. At least one list is not empty.
struct Markers {
    std::vector<std::size_t> raised;   ///< The features that are higher in the region.
    std::vector<std::size_t> lowered;  ///< The features that are lower in the region.
};

/// The mean of the raised markers less the mean of the lowered ones. `value` gives a feature's.
template <class Value>
[[nodiscard]] double marker_level(const Markers& markers, const Value& value) {
    const auto mean_of = [&](const std::vector<std::size_t>& features) {
        double sum = 0;
        for (const std::size_t j : features) sum += value(j);
        return features.empty() ? 0 : sum / static_cast<double>(features.size());
    };
    return mean_of(markers.raised) - mean_of(markers.lowered);
}

/// That of each pixel.
[[nodiscard]] std::vector<double> marker_image(const Image& image, const Markers& markers);

/// For the simulated study: splits the marker image in two by k-means, started at the least and the greatest
/// value. Class 0 is the brighter, and all of a constant image.
[[nodiscard]] Labels segment_by_markers(const Image& image, const Markers& markers);

/// For measured images, which have hot pixels and noise: caps the levels at their 99th percentile, smooths
/// them with Gaussian weights of radius `r`, and runs Lloyd's k-means from `k` evenly spaced centres. Class 0
/// is the brightest, and all of a constant image. A class may be empty.
[[nodiscard]] Labels brightness_classes(std::span<const Pixel> pixels, std::span<const double> levels,
                                        std::size_t k, int r);

}  // namespace spide
