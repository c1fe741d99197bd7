#include "io/image/pixel_rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// What R, pandas, Cardinal and people call the columns that number or place the rows.
constexpr std::array<std::string_view, 11> row_names{"",      "x",    "...1",     "Unnamed: 0", "id", "index",
                                                     "pixel", "spot", "pixel_id", "run",        "z"};

std::int32_t coordinate(CsvReader& csv, std::size_t column) {
    const double value = csv.number(column);
    if (value != std::trunc(value) || std::abs(value) > max_coordinate) {
        csv.fail(fmt::format("{} is {}. Give positions in whole pixels, within ±{}.", csv.header()[column],
                             value, max_coordinate));
    }
    return static_cast<std::int32_t>(value);
}

}  // namespace

PixelRows::PixelRows(const std::filesystem::path& path) : csv(path, {"x", "y"}) {
    for (std::size_t column = 0; column < csv.header().size(); ++column) {
        if (column == x || column == y) continue;
        const std::string& name = csv.header()[column];
        if (std::ranges::none_of(row_names, [&](auto known) { return boost::iequals(name, known); })) {
            value_columns.push_back(column);
        } else {
            skipped_columns.push_back(name);
        }
    }
}

Pixel PixelRows::position() {
    return {coordinate(csv, x), coordinate(csv, y)};
}

float PixelRows::intensity(std::size_t column) {
    const double value = csv.number(column);
    if (std::abs(value) > max_intensity) {
        csv.fail(fmt::format("{} is {}, and the limit is {:g}. Scale the intensities down.",
                             excerpt(csv.header()[column]), value, max_intensity));
    }
    return static_cast<float>(value);
}

std::string repeated_pixel(Pixel position, std::size_t earlier_line) {
    return fmt::format("x = {}, y = {} is also on line {}. Give each pixel one row.", position.x, position.y,
                       earlier_line);
}

std::string absent_pixel(Pixel position) {
    return fmt::format("the image has no pixel at x = {}, y = {}. Use the image's own positions.", position.x,
                       position.y);
}

}  // namespace spide
