#include "simulate/image_spectra.hpp"

#include <algorithm>
#include <cmath>

#include "numerics/blocks.hpp"
#include "simulate/image_kernels.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// Pixels that a thread fills at a time: enough that threads seldom share a huge page.
constexpr std::size_t chunk_pixels = 512;

/// Rescaling is affine, so in a region each feature is `floor + slope * (field - least)`. Written from
/// the least value up, it cannot round to below 0.
struct Rescaling {
    double least = 0;
    std::vector<Floats> floor;
    std::vector<Floats> slope;
};

Rescaling rescale(std::span<const double> field, std::span<const double> means, std::span<const double> sds) {
    const std::size_t n_tiles = tiles_for(means.size());
    Rescaling rescaling{std::ranges::min(field), std::vector<Floats>(n_tiles), std::vector<Floats>(n_tiles)};
    const double depth = mean(field) - rescaling.least;
    const double spread = standard_deviation(field);
    for (std::size_t j = 0; j < means.size(); ++j) {
        const double slope = depth > 0 && spread > 0 ? std::min(sds[j] / spread, means[j] / depth) : 0;
        rescaling.slope[j / tile_width][j % tile_width] = static_cast<float>(slope);
        rescaling.floor[j / tile_width][j % tile_width] =
            static_cast<float>(std::max(0.0, means[j] - slope * depth));
    }
    return rescaling;
}

}  // namespace

void fill_spectra(std::span<const double> field, const std::vector<bool>& in_roi, const ImageTargets& targets,
                  const PixelNoise& noise, Image& image) {
    std::vector<double> roi_field;
    for (std::size_t i = 0; i < field.size(); ++i) {
        if (in_roi[i]) roi_field.push_back(field[i]);
    }
    const auto background = rescale(field, targets.background_mean, targets.sd);
    // The second rescaling undoes the first, so it can start from the field.
    const auto roi = rescale(roi_field, targets.roi_mean, targets.sd);

    for_blocks(field.size(), chunk_pixels, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
            const Rescaling& region = in_roi[i] ? roi : background;
            const auto spectrum = image.spectrum(i);
            set_affine(region.floor, region.slope, static_cast<float>(field[i] - region.least), spectrum);
            if (noise.sd > 0) {
                add_normal_noise(static_cast<float>(noise.sd), noise.seed, noise.sample * field.size() + i,
                                 spectrum);
            }
        }
    });
}

}  // namespace spide
