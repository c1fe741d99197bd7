#include "spide/segment/classes.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>
#include <tuple>

#include "segment/kernels.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

constexpr auto no_class = std::numeric_limits<Label>::max();

void add_to(std::span<double> totals, std::span<const double> values, double sign = 1) {
    for (std::size_t j = 0; j < totals.size(); ++j) totals[j] += sign * values[j];
}

/// Each feature's sum over the given pixels, or with a padded `mean` its sum of squares about that.
/// Threads share out the features, so no sum depends on how many there are.
std::vector<double> total_over(const Image& image, std::span<const std::size_t> pixels,
                               const double* mean = nullptr) {
    std::vector<const float*> spectra(pixels.size());
    std::ranges::transform(pixels, spectra.begin(), [&](std::size_t i) { return image.spectrum(i).data(); });
    std::vector<double> totals(image.n_features());
    const std::size_t n_parts = std::min(thread_count(), image.n_tiles());
    parallel_for(n_parts, [&](std::size_t n) {
        const std::size_t first = image.n_tiles() * n / n_parts * tile_width;
        std::vector<double> part(image.n_tiles() * (n + 1) / n_parts * tile_width - first);
        add_spectra(spectra, first, mean, part);
        std::copy_n(part.begin(), std::min(part.size(), totals.size() - first), &totals[first]);
    });
    return totals;
}

}  // namespace

std::vector<std::size_t> pixels_of(const Labels& labels, std::size_t label) {
    std::vector<std::size_t> pixels;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (labels[i] == label) pixels.push_back(i);
    }
    return pixels;
}

std::vector<double> mean_spectrum(const Image& image, std::span<const std::size_t> pixels) {
    auto mean = total_over(image, pixels);
    for (double& value : mean) value /= static_cast<double>(pixels.size());
    return mean;
}

Classes::Classes(const Image& image, const Labels& labels)
    : image_(image),
      labels_(labels.size(), no_class),
      sizes_(std::ranges::max(labels) + 1),
      sums_(sizes_.size(), std::vector<double>(image.n_features())),
      mean_(image.n_features()) {
    relabel(labels);
    for (const auto& sums : sums_) add_to(mean_, sums);
    for (double& value : mean_) value /= static_cast<double>(labels.size());

    auto padded_mean = mean_;
    padded_mean.resize(image.n_tiles() * tile_width);
    std::vector<std::size_t> all(labels.size());
    std::iota(all.begin(), all.end(), 0);
    total_squares_ = total_over(image, all, padded_mean.data());
}

void Classes::relabel(const Labels& labels) {
    std::map<std::pair<Label, Label>, std::vector<std::size_t>> moves;
    for (std::size_t i = 0; i < labels.size(); ++i) {
        if (labels[i] != labels_[i]) moves[{labels_[i], labels[i]}].push_back(i);
    }
    for (const auto& [route, pixels] : moves) {
        const auto [from, to] = route;
        const auto total = total_over(image_, pixels);
        sizes_.at(to) += pixels.size();
        add_to(sums_[to], total);
        if (from == no_class) continue;
        sizes_[from] -= pixels.size();
        add_to(sums_[from], total, -1);
    }

    Labels renumbered(n_classes());
    Label n_kept = 0;
    for (std::size_t c = 0; c < n_classes(); ++c) {
        if (sizes_[c] == 0) continue;
        sums_[n_kept].swap(sums_[c]);
        sizes_[n_kept] = sizes_[c];
        renumbered[c] = n_kept++;
    }
    sizes_.resize(n_kept);
    sums_.resize(n_kept);
    for (std::size_t i = 0; i < labels.size(); ++i) labels_[i] = renumbered[labels[i]];
}

std::vector<TopFeature> top_features(const ClassProfiles& statistics, std::size_t n) {
    std::vector<TopFeature> pairs;
    for (std::size_t c = 0; c < statistics.size(); ++c) {
        for (std::size_t j = 0; j < statistics[c].size(); ++j) pairs.push_back({j, c, statistics[c][j]});
    }
    std::vector<TopFeature> top(std::min(n, pairs.size()));
    std::ranges::partial_sort_copy(pairs, top, [](const TopFeature& a, const TopFeature& b) {
        return std::tie(b.statistic, a.label, a.feature) < std::tie(a.statistic, b.label, b.feature);
    });
    return top;
}

}  // namespace spide
