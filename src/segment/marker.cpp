#include "spide/segment/marker.hpp"

#include <algorithm>
#include <array>

#include "spide/segment/kmeans.hpp"

namespace spide {
namespace {

double mean_of(std::span<const float> spectrum, std::span<const std::size_t> features) {
    double sum = 0;
    for (const std::size_t j : features) sum += spectrum[j];
    return features.empty() ? 0 : sum / static_cast<double>(features.size());
}

}  // namespace

Labels segment_by_markers(const Image& image, const Markers& markers) {
    Coordinates points(1);
    auto& values = points.front();
    for (std::size_t i = 0; i < image.n_pixels(); ++i) {
        const auto spectrum = image.spectrum(i);
        values.push_back(mean_of(spectrum, markers.raised) - mean_of(spectrum, markers.lowered));
    }
    const auto [least, greatest] = std::ranges::minmax_element(values);
    if (*least == *greatest) return Labels(values.size());
    return kmeans(points, std::array{static_cast<std::size_t>(greatest - values.begin()),
                                     static_cast<std::size_t>(least - values.begin())});
}

}  // namespace spide
