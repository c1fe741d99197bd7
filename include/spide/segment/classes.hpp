#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/image.hpp"

namespace spide {

/// A class, counted from 0.
using Label = std::uint32_t;
/// One for each pixel.
using Labels = std::vector<Label>;

/// One value for each class, then each feature.
using ClassProfiles = std::vector<std::vector<double>>;

/// The pixels that carry `label`, ascending.
[[nodiscard]] std::vector<std::size_t> pixels_of(const Labels& labels, std::size_t label);

/// Each feature's mean over the given pixels, of which there is at least one.
[[nodiscard]] std::vector<double> mean_spectrum(const Image& image, std::span<const std::size_t> pixels);

/// The sizes and mean spectra of an image's classes, kept up to date as pixels move between them.
/// No class is empty: those that would be are deleted, and the rest renumbered in order.
/// The image must outlive this.
class Classes {
public:
    Classes(const Image& image, const Labels& labels);

    /// Reads only the spectra of the pixels that move. The labels must be below n_classes().
    void relabel(const Labels& labels);

    [[nodiscard]] const Labels& labels() const { return labels_; }
    [[nodiscard]] std::size_t n_classes() const { return sizes_.size(); }
    [[nodiscard]] std::size_t size(std::size_t label) const { return sizes_[label]; }
    /// Each feature's mean over all pixels.
    [[nodiscard]] std::span<const double> mean() const { return mean_; }
    /// Each feature's sum of squares about that mean.
    [[nodiscard]] std::span<const double> total_squares() const { return total_squares_; }
    /// A feature's mean in one class, less its mean over all pixels.
    [[nodiscard]] double deviation(std::size_t label, std::size_t feature) const {
        return sums_[label][feature] / static_cast<double>(sizes_[label]) - mean_[feature];
    }

private:
    const Image& image_;
    Labels labels_;
    std::vector<std::size_t> sizes_;
    ClassProfiles sums_;
    std::vector<double> mean_;
    std::vector<double> total_squares_;
};

struct TopFeature {
    std::size_t feature = 0;
    std::size_t label = 0;
    double statistic = 0;
};

/// The `n` pairs of feature and class with the highest signed statistics, highest first. Ties go by
/// class, then feature. A feature may come more than once.
[[nodiscard]] std::vector<TopFeature> top_features(const ClassProfiles& statistics, std::size_t n);

}  // namespace spide
