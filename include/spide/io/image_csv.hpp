#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "spide/data/image.hpp"

namespace spide {

struct CsvImage {
    Image image;  ///< Pixels in the file's order.
    /// The columns that are not features: those that number the rows, such as `pixel`, and those of words.
    std::vector<std::string> skipped_columns;
};

/// Reads `x`, `y` and one column for each feature. Throws InputError, with the file and the line.
[[nodiscard]] CsvImage read_image_csv(const std::filesystem::path& path);

void write_image_csv(const std::filesystem::path& path, const Image& image);

/// As imzML if the path says so, or else as CSV.
void write_image_file(const std::filesystem::path& path, const Image& image);

/// Reads `x`, `y` and `label`, in any order of rows, and returns each pixel's class from 0. Classes follow
/// the order of their labels: by value if all are numbers, or else as text. Without a `label` column, the
/// only other column will do. Throws InputError unless each pixel has one label, of at most `max_classes`.
[[nodiscard]] std::vector<std::uint32_t> read_pixel_labels(const std::filesystem::path& path,
                                                           std::span<const Pixel> pixels,
                                                           std::size_t max_classes);

}  // namespace spide
