#include "spide/segment/thumbnail.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "spide/segment/raster.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Along one axis, in steps of the raster.
struct Extent {
    std::int64_t first = 0;  ///< Where it starts, as one of the image's own positions.
    std::int64_t length = 0;
    std::int64_t step = 1;
};

Extent extent_of(std::span<const Pixel> pixels, std::int32_t Pixel::*axis, std::int64_t step) {
    const auto [least, greatest] = std::ranges::minmax(pixels, {}, axis);
    return {least.*axis, (std::int64_t{greatest.*axis} - least.*axis) / step + 1, step};
}

}  // namespace

Frame::Frame(std::span<const Pixel> pixels, std::size_t max_side, std::span<const std::size_t> focus) {
    std::vector<Pixel> in_focus(focus.size());
    std::ranges::transform(focus, in_focus.begin(), [&](std::size_t i) { return pixels[i]; });
    const std::span<const Pixel> shown = focus.empty() ? pixels : in_focus;
    const Raster raster = raster_of(pixels);
    Extent x = extent_of(shown, &Pixel::x, raster.step_x);
    Extent y = extent_of(shown, &Pixel::y, raster.step_y);

    std::int64_t length = std::max(x.length, y.length);
    if (!focus.empty()) length += 2 * (length / 4 + 1);
    const std::int64_t block = (length - 1) / static_cast<std::int64_t>(max_side) + 1;
    const std::int64_t side = (length - 1) / block + 1;
    for (Extent* each : {&x, &y}) each->first -= (length - each->length) / 2 * each->step;
    for (std::int64_t i = 0; i < side; ++i) {
        blank_.x.push_back(x.first + i * block * x.step);
        blank_.y.push_back(y.first + i * block * y.step);
    }
    blank_.values.assign(static_cast<std::size_t>(side * side), NAN);

    const auto place = [&](const Extent& along, std::int64_t position) {
        return position < along.first ? side : (position - along.first) / (block * along.step);
    };
    for (const Pixel pixel : pixels) {
        const std::int64_t column = place(x, pixel.x);
        const std::int64_t row = place(y, pixel.y);
        cells_.push_back(
            static_cast<std::size_t>(std::max(column, row) < side ? row * side + column : side * side));
    }
}

std::vector<double> Frame::cell_means(std::span<const double> values) const {
    std::vector<double> means(blank_.values.size() + 1);
    std::vector<double> sizes(means.size());
    for (std::size_t i = 0; i < cells_.size(); ++i) {
        means[cells_[i]] += values[i];
        ++sizes[cells_[i]];
    }
    means.pop_back();
    for (std::size_t cell = 0; cell < means.size(); ++cell) means[cell] /= sizes[cell];
    return means;
}

Thumbnail Frame::brightness(std::span<const double> values, std::span<const std::size_t> roi) const {
    const std::vector<double> means = cell_means(values);
    std::vector<double> present;
    std::ranges::copy_if(means, std::back_inserter(present), [](double mean) { return !std::isnan(mean); });
    const auto [least, greatest] = std::ranges::minmax(present);
    const double bright = quantile(present, 0.99);
    const double range = bright > least ? bright - least : greatest > least ? greatest - least : 1;

    Thumbnail picture = blank_;
    for (std::size_t cell = 0; cell < means.size(); ++cell)
        picture.values[cell] = static_cast<float>(std::min((means[cell] - least) / range, 1.0));
    if (roi.empty()) return picture;

    std::vector<double> inside(values.size());
    for (const std::size_t pixel : roi) inside[pixel] = 1;
    const std::vector<double> shares = cell_means(inside);
    double most = 0;
    for (const double share : shares) most = std::fmax(most, share);
    for (const double share : shares) picture.outlined.push_back(share >= std::min(most, 0.5));
    return picture;
}

Thumbnail Frame::classes(std::span<const std::uint32_t> labels) const {
    Thumbnail picture = blank_;
    for (std::size_t i = 0; i < cells_.size(); ++i) {
        if (cells_[i] < picture.values.size()) picture.values[cells_[i]] = static_cast<float>(labels[i] + 1);
    }
    return picture;
}

}  // namespace spide
