#pragma once

#include <cstddef>
#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/data/image.hpp"

namespace spide {

/// A CSV file of `x`, `y` and perhaps a label, in the column `region`, `roi` or the only other one. Pixels
/// without a row or a label are in no region. Every fault is an InputError.
class Mask {
public:
    /// `image` must outlive it.
    Mask(const std::filesystem::path& path, const PixelIndex& image);

    /// The image's pixels with the label `region`, ascending: at least one. Without a `region`, those that
    /// are 1 or TRUE rather than 0 or FALSE, or all if the mask has one label or none.
    [[nodiscard]] std::vector<std::size_t> pixels_in(std::string_view region) const;

private:
    struct Row {
        Pixel position;
        std::size_t line = 0;
    };

    void check_origin() const;
    [[nodiscard]] std::vector<Row> named_region(std::string_view region) const;
    [[nodiscard]] std::vector<Row> only_region() const;
    [[noreturn]] void fail(std::string_view message) const;
    [[nodiscard]] std::string labels() const;

    std::filesystem::path path_;
    const PixelIndex& image_;
    std::map<std::string, std::vector<Row>, std::less<>>
        rows_;  ///< The mask's rows, under their region's label.
};

/// `x`, `y` and `roi`, which is 1 for the pixels that `roi` lists, ascending. The others get 0, or no row.
void write_mask(const std::filesystem::path& path, std::span<const Pixel> pixels,
                std::span<const std::size_t> roi, bool with_others);

}  // namespace spide
