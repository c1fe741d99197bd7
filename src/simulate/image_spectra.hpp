#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spide/simulate/image.hpp"

namespace spide {

/// Independent normal noise for each feature in each pixel.
struct PixelNoise {
    double sd = 0;
    Seed seed;
    std::size_t sample = 0;
};

/// Sets each feature to the field, rescaled over all pixels to its background mean and then over the ROI
/// to its mean there. The SD is the target's, or less where that would take a value below 0. Then adds the
/// noise.
void fill_spectra(std::span<const double> field, const std::vector<bool>& in_roi, const ImageTargets& targets,
                  const PixelNoise& noise, Image& image);

}  // namespace spide
