#include "simulate/image_field.hpp"

#include <algorithm>
#include <cmath>

#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// ρ: the window's side is this share of the side of a square with the image's area.
constexpr double autocorrelation = 0.5;

/// Smooths across the columns, with `weights` by distance, renormalised where the border cuts them.
/// The result is transposed, so a second call smooths the other way and restores the order.
std::vector<double> smooth_and_transpose(std::span<const double> values, std::size_t height,
                                         std::span<const double> weights) {
    const std::size_t width = values.size() / height;
    const std::size_t reach = weights.size() - 1;
    std::vector<double> transposed(values.size());
    parallel_for(width, [&](std::size_t x) {
        std::vector<double> sums(height);
        double total_weight = 0;
        for (std::size_t other = x - std::min(x, reach); other < std::min(x + reach + 1, width); ++other) {
            const double weight = weights[std::max(x, other) - std::min(x, other)];
            total_weight += weight;
            for (std::size_t y = 0; y < height; ++y) sums[y] += weight * values[other * height + y];
        }
        for (std::size_t y = 0; y < height; ++y) transposed[y * width + x] = sums[y] / total_weight;
    });
    return transposed;
}

}  // namespace

std::vector<double> shared_field(std::size_t height, std::span<const double> scale,
                                 std::span<const double> coarse, std::span<const double> fine) {
    const std::size_t n_pixels = scale.size();
    const double side = std::sqrt(static_cast<double>(n_pixels));
    const double radius = autocorrelation * side / 2;
    const double bandwidth = (2 * radius + 1) / 4;
    std::vector<double> weights;
    for (int distance = 0; distance <= radius; ++distance) {
        weights.push_back(std::exp(-distance * distance / (2 * bandwidth * bandwidth)));
    }

    std::vector<double> field(n_pixels);
    for (std::size_t i = 0; i < n_pixels; ++i) field[i] = scale[i] * coarse[i];
    field = smooth_and_transpose(smooth_and_transpose(field, height, weights), n_pixels / height, weights);
    for (std::size_t i = 0; i < n_pixels; ++i) field[i] += scale[i] * fine[i] / side;

    const double centre = mean(field);
    const double spread = standard_deviation(field);
    for (std::size_t i = 0; i < n_pixels; ++i) {
        field[i] = std::max(0.0, base_intensity + scale[i] * (field[i] - centre) / spread);
    }
    return field;
}

}  // namespace spide
