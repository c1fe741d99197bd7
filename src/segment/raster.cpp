#include "spide/segment/raster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "spide/error.hpp"

namespace spide {
namespace {

/// Counts one coordinate in its step from the first pixel's, and returns the step.
std::int32_t divide_by_step(std::span<Pixel> pixels, std::int32_t Pixel::*axis) {
    std::int32_t step = 0;
    for (const Pixel& pixel : pixels) step = std::gcd(step, pixel.*axis - pixels.front().*axis);
    if (step <= 1) return 1;
    const std::int32_t origin = pixels.front().*axis;
    for (Pixel& pixel : pixels) pixel.*axis = (pixel.*axis - origin) / step;
    return step;
}

}  // namespace

Raster raster_of(std::span<const Pixel> pixels) {
    Raster raster{.pixels = {pixels.begin(), pixels.end()}};
    raster.step_x = divide_by_step(raster.pixels, &Pixel::x);
    raster.step_y = divide_by_step(raster.pixels, &Pixel::y);
    return raster;
}

void check_neighbours(const Raster& raster, int r) {
    if (r == 0 || raster.pixels.size() < 2) return;
    const PixelIndex index(raster.pixels);
    const auto n_alone = std::ranges::count_if(raster.pixels, [&](Pixel pixel) {
        std::size_t n_near = 0;
        for (int dx = -r; dx <= r; ++dx)
            n_near += index.column(pixel.x + dx, pixel.y - r, pixel.y + r).size();
        return n_near == 1;
    });
    if (2 * n_alone <= std::ssize(raster.pixels)) return;
    throw InputError(fmt::format(
        "{} of the {} pixels have no neighbour within r = {} steps, where the positions' common step is {} "
        "in x and {} in y. Number the columns and rows 1, 2, 3 and so on, or set r=0 to segment by the "
        "spectra alone.",
        n_alone, raster.pixels.size(), r, raster.step_x, raster.step_y));
}

}  // namespace spide
