#include "spide/segment/fastmap.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

constexpr std::size_t n_listed = 10;
constexpr int max_rounds = 10;

bool contains(std::span<const std::size_t> pixels, std::size_t pixel) {
    return std::ranges::find(pixels, pixel) != pixels.end();
}

/// Adds `n` random pixels that differ from each other, or all if there are fewer.
void append_random(std::vector<std::size_t>& list, std::size_t n, std::size_t n_pixels, Stream& stream) {
    const std::size_t first = list.size();
    while (list.size() - first < std::min(n, n_pixels)) {
        const std::size_t pixel = stream.below(n_pixels);
        if (!contains(std::span(list).subspan(first), pixel)) list.push_back(pixel);
    }
}

/// Takes what the components explain out of the distances from `pixel`, and moves the least to 0.
void make_residual(std::vector<double>& distances, std::size_t pixel,
                   const std::vector<std::vector<double>>& components) {
    for (double& distance : distances) distance *= distance;
    for (const auto& component : components) {
        const double origin = component[pixel];
        for (std::size_t i = 0; i < distances.size(); ++i) {
            distances[i] -= (component[i] - origin) * (component[i] - origin);
        }
    }
    for (double& distance : distances) distance = std::sqrt(std::max(distance, 0.0));
    const double least = std::ranges::min(distances);
    for (double& distance : distances) distance -= least;
}

}  // namespace

void FastMap::measure_from(std::span<const std::size_t> pixels) {
    std::erase_if(residuals_, [&](const auto& entry) { return !contains(pixels, entry.first); });
    std::vector<std::size_t> missing;
    std::vector<const float*> spectra;
    for (const std::size_t pixel : pixels) {
        if (!residuals_.try_emplace(pixel).second) continue;
        missing.push_back(pixel);
        spectra.push_back(image_.spectrum(pixel).data());
    }
    if (missing.empty()) return;

    auto distances = spatial_distances(image_, neighbourhoods_, spectra);
    parallel_for(missing.size(), [&](std::size_t m) {
        make_residual(distances[m], missing[m], components_);
        residuals_.at(missing[m]) = std::move(distances[m]);
    });
}

Pivots FastMap::find_pivots(Stream& stream) {
    std::vector<std::size_t> list;
    append_random(list, n_listed, image_.n_pixels(), stream);
    // The last round could not change the list, so it is not run.
    for (int round = 1; round < max_rounds; ++round) {
        measure_from(list);
        Pivots best;
        double longest = -1;
        for (const std::size_t pixel : list) {
            const auto& residual = residuals_.at(pixel);
            const auto farthest = std::ranges::max_element(residual);
            if (*farthest <= longest) continue;
            longest = *farthest;
            best = {pixel, static_cast<std::size_t>(farthest - residual.begin())};
        }
        if (std::minmax(best.a, best.b) == std::minmax(list[0], list[1])) break;
        list = {best.a, best.b};
        append_random(list, n_listed - 2, image_.n_pixels(), stream);
    }
    return {list[0], list[1]};
}

double FastMap::add_component(Pivots pivots) {
    measure_from(std::array{pivots.a, pivots.b});
    const auto& from_a = residuals_.at(pivots.a);
    const auto& from_b = residuals_.at(pivots.b);
    const double length = std::max(from_a[pivots.b], from_b[pivots.a]);

    auto& component = components_.emplace_back(image_.n_pixels());
    for (std::size_t i = 0; length > 0 && i < component.size(); ++i) {
        component[i] = (from_a[i] * from_a[i] + length * length - from_b[i] * from_b[i]) / (2 * length);
    }
    residuals_.clear();
    return length;
}

}  // namespace spide
