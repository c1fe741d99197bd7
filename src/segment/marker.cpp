#include "spide/segment/marker.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "spide/segment/kmeans.hpp"
#include "spide/segment/neighbourhoods.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

std::vector<double> capped_and_smoothed(std::span<const Pixel> pixels, std::span<const double> levels,
                                        int r) {
    const double cap = quantile(levels, 0.99);
    const Neighbourhoods neighbourhoods(pixels, r);
    std::vector<double> smoothed(levels.size());
    for (std::size_t i = 0; i < levels.size(); ++i) {
        // As changes from the pixel's own level, so that a constant image stays exactly constant.
        const double own = std::min(levels[i], cap);
        double change = 0;
        double total_weight = 0;
        for (const auto& [other, weight] : neighbourhoods.of(i)) {
            change += weight * (std::min(levels[other], cap) - own);
            total_weight += weight;
        }
        smoothed[i] = own + change / total_weight;
    }
    return smoothed;
}

/// One step of Lloyd's algorithm. Returns whether a label changed.
bool reassign(std::span<const double> values, std::vector<double>& centres, Labels& labels) {
    std::vector<double> sums(centres.size());
    std::vector<double> sizes(centres.size());
    bool changed = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
        const auto nearest = std::ranges::min_element(
            centres, {}, [&](double centre) { return std::abs(values[i] - centre); });
        const auto label = static_cast<Label>(nearest - centres.begin());
        changed = changed || label != labels[i];
        labels[i] = label;
        sums[label] += values[i];
        ++sizes[label];
    }
    for (std::size_t c = 0; c < centres.size(); ++c) {
        if (sizes[c] > 0) centres[c] = sums[c] / sizes[c];
    }
    return changed;
}

}  // namespace

std::vector<double> marker_image(const Image& image, const Markers& markers) {
    std::vector<double> levels(image.n_pixels());
    for (std::size_t i = 0; i < levels.size(); ++i)
        levels[i] = marker_level(markers, [&](std::size_t j) { return image.spectrum(i)[j]; });
    return levels;
}

Labels segment_by_markers(const Image& image, const Markers& markers) {
    const Coordinates points{marker_image(image, markers)};
    const auto& values = points.front();
    const auto [least, greatest] = std::ranges::minmax_element(values);
    if (*least == *greatest) return Labels(values.size());
    return kmeans(points, std::array{static_cast<std::size_t>(greatest - values.begin()),
                                     static_cast<std::size_t>(least - values.begin())});
}

Labels brightness_classes(std::span<const Pixel> pixels, std::span<const double> levels, std::size_t k,
                          int r) {
    const std::vector<double> values = capped_and_smoothed(pixels, levels, r);
    const auto [least, greatest] = std::ranges::minmax(values);
    Labels labels(values.size());
    if (least == greatest || k < 2) return labels;

    std::vector<double> centres(k);
    for (std::size_t c = 0; c < k; ++c)
        centres[c] = greatest - (greatest - least) * static_cast<double>(c) / static_cast<double>(k - 1);
    // The algorithm converges long before; the limit only keeps rounding from making it cycle.
    constexpr int max_steps = 10'000;
    for (int step = 0; step < max_steps && reassign(values, centres, labels); ++step) continue;
    return labels;
}

}  // namespace spide
