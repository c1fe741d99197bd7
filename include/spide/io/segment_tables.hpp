#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "spide/segment/methods.hpp"

// The results of `spide segment`. Classes are written from 1.

namespace spide {

/// "skm", "marker", or such as "ssc_s6".
[[nodiscard]] std::string name_of(const Segmentation& fit);

/// `x`, `y` and a column for each fit.
void write_labels(const std::filesystem::path& path, const Image& image, std::span<const Segmentation> fits);

/// For each fit, the `n` best pairs of feature and class among those whose statistic is positive.
void write_top_features(const std::filesystem::path& path, const Image& image,
                        std::span<const Segmentation> fits, std::size_t n);

/// For each class of each fit, its size and each feature's mean.
void write_class_means(const std::filesystem::path& path, const Image& image,
                       std::span<const Segmentation> fits);

}  // namespace spide
