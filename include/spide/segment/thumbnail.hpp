#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/image.hpp"

namespace spide {

/// A square picture of bounded size, each of whose cells stands for a block of an image's pixels.
struct Thumbnail {
    /// The position at which each column and each row starts.
    std::vector<std::int64_t> x;
    std::vector<std::int64_t> y;
    std::vector<float> values{};   ///< Row after row; NaN where there is no pixel.
    std::vector<bool> outlined{};  ///< In the order of `values`; empty if there is no outline.
};

/// Which cell of a thumbnail each pixel falls in.
class Frame {
public:
    /// It shows all the pixels, or those listed in `focus` and a margin.
    Frame(std::span<const Pixel> pixels, std::size_t max_side, std::span<const std::size_t> focus = {});

    /// Each cell's mean, on a scale from 0 at the least to 1 at the 99th percentile and above. A cell is
    /// outlined if `roi` lists half of its pixels, or if no cell has a greater share.
    [[nodiscard]] Thumbnail brightness(std::span<const double> values,
                                       std::span<const std::size_t> roi = {}) const;
    /// The label of one pixel in each cell, from 1.
    [[nodiscard]] Thumbnail classes(std::span<const std::uint32_t> labels) const;

private:
    [[nodiscard]] std::vector<double> cell_means(std::span<const double> values) const;

    Thumbnail blank_;
    std::vector<std::size_t> cells_;  ///< For each pixel; past the last cell if it is not shown.
};

}  // namespace spide
