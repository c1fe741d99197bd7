#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/io/csv.hpp"

namespace spide {

/// A CSV file with a pixel in each row.
struct PixelRows {
    CsvReader csv;
    std::size_t x = csv.column("x");
    std::size_t y = csv.column("y");
    std::vector<std::size_t> value_columns;
    std::vector<std::string> skipped_columns;  ///< Those that number the rows.

    explicit PixelRows(const std::filesystem::path& path);

    // Of the current row.
    [[nodiscard]] Pixel position();
    [[nodiscard]] float intensity(std::size_t column);
};

// Messages for a row.
[[nodiscard]] std::string repeated_pixel(Pixel position, std::size_t earlier_line);
[[nodiscard]] std::string absent_pixel(Pixel position);

}  // namespace spide
