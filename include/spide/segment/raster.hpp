#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/image.hpp"

namespace spide {

/// An image's positions, counted in the steps of its raster, whatever unit they came in.
struct Raster {
    /// The largest whole numbers that divide every distance along x, and along y.
    std::int32_t step_x = 1;
    std::int32_t step_y = 1;
    std::vector<Pixel> pixels;  ///< In the image's order.
};

[[nodiscard]] Raster raster_of(std::span<const Pixel> pixels);

/// Throws InputError if `r` is positive and yet most pixels have no neighbour within `r` steps.
void check_neighbours(const Raster& raster, int r);

}  // namespace spide
