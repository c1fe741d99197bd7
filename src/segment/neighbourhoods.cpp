#include "spide/segment/neighbourhoods.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "numerics/blocks.hpp"
#include "segment/kernels.hpp"
#include "spide/segment/raster.hpp"

namespace spide {
namespace {

/// Keeps λ positive where all the neighbours have one spectrum.
constexpr double least_bandwidth = 0x1p-26;

constexpr std::size_t block_pixels = 128;

/// Calls `visit(pixel, entries)` for each column of each pixel's window, on any thread.
template <class Visit>
void for_windows(std::span<const Pixel> pixels, const PixelIndex& index, int r, const Visit& visit) {
    for_blocks(pixels.size(), block_pixels, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            const auto [x, y] = pixels[i];
            for (int dx = -r; dx <= r; ++dx) visit(i, index.column(x + dx, y - r, y + r));
        }
    });
}

}  // namespace

Neighbourhoods::Neighbourhoods(const Image& image, int r, Weights weights)
    : Neighbourhoods(image.pixels(), r) {
    if (weights == Weights::adaptive) adapt_to(image);
}

Neighbourhoods::Neighbourhoods(std::span<const Pixel> positions, int r) : starts_(positions.size() + 1) {
    const std::vector<Pixel> pixels = raster_of(positions).pixels;
    const PixelIndex index(pixels);
    for_windows(pixels, index, r, [&](std::size_t i, auto column) { starts_[i + 1] += column.size(); });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());

    const double sd = (2 * r + 1) / 4.0;
    std::vector<double> gaussian;  // By squared distance.
    for (int square = 0; square <= 2 * r * r; ++square) gaussian.push_back(std::exp(-square / (2 * sd * sd)));
    neighbours_.resize(starts_.back());
    auto next = starts_;
    for_windows(pixels, index, r, [&](std::size_t i, auto column) {
        for (const auto& [position, l] : column) {
            const int dx = position.x - pixels[i].x;
            const int dy = position.y - pixels[i].y;
            neighbours_[next[i]++] = {l, gaussian.begin()[dx * dx + dy * dy]};
        }
    });
}

void Neighbourhoods::adapt_to(const Image& image) {
    const auto pixels = image.pixels();
    const auto slot_of = [&](std::size_t neighbour, std::size_t pixel) {
        const auto list = of(pixel);
        const auto found = std::ranges::lower_bound(list, pixels[neighbour], {},
                                                    [&](const Neighbour& l) { return pixels[l.pixel]; });
        return starts_[pixel] + static_cast<std::size_t>(found - list.begin());
    };

    // Each pair is measured once, from the pixel that comes first by position.
    std::vector<double> squares(neighbours_.size());
    for_blocks(pixels.size(), block_pixels, [&](std::size_t first, std::size_t end) {
        std::vector<const float*> later;
        for (std::size_t i = first; i < end; ++i) {
            const std::size_t after_self = slot_of(i, i) + 1;
            later.clear();
            for (std::size_t n = after_self; n < starts_[i + 1]; ++n) {
                later.push_back(image.spectrum(neighbours_[n].pixel).data());
            }
            squared_distances(later, std::array{image.spectrum(i).data()}, nullptr, image.n_tiles(),
                              std::span(squares).subspan(after_self, later.size()));
            for (std::size_t n = after_self; n < starts_[i + 1]; ++n) {
                squares[slot_of(i, neighbours_[n].pixel)] = squares[n];
            }
        }
    });

    for_blocks(pixels.size(), block_pixels, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            const double largest = std::ranges::max(std::span(squares).subspan(starts_[i], of(i).size()));
            const double bandwidth = std::sqrt(largest) / 2 + least_bandwidth;
            for (std::size_t n = starts_[i]; n < starts_[i + 1]; ++n) {
                neighbours_[n].weight *= std::exp(-squares[n] / (2 * bandwidth * bandwidth));
            }
        }
    });
}

std::vector<std::vector<double>> spatial_distances(const Image& image, const Neighbourhoods& neighbourhoods,
                                                   std::span<const float* const> centres,
                                                   const float* scale) {
    const std::size_t n_centres = centres.size();
    std::vector<double> distances(image.n_pixels() * n_centres);
    for_blocks(image.n_pixels(), block_pixels, [&](std::size_t first, std::size_t end) {
        std::array<const float*, block_pixels> spectra{};
        for (std::size_t i = first; i < end; ++i) spectra[i - first] = image.spectrum(i).data();
        const auto block = std::span(distances).subspan(first * n_centres, (end - first) * n_centres);
        squared_distances(std::span(spectra).first(end - first), centres, scale, image.n_tiles(), block);
        for (double& distance : block) distance = std::sqrt(distance);
    });

    std::vector<std::vector<double>> smoothed(n_centres, std::vector<double>(image.n_pixels()));
    for_blocks(image.n_pixels(), block_pixels, [&](std::size_t first, std::size_t end) {
        for (std::size_t i = first; i < end; ++i) {
            const auto neighbours = neighbourhoods.of(i);
            double total_weight = 0;
            for (const auto& neighbour : neighbours) total_weight += neighbour.weight;
            for (std::size_t c = 0; c < n_centres; ++c) {
                double sum = 0;
                for (const auto& [l, weight] : neighbours) sum += weight * distances[l * n_centres + c];
                smoothed[c][i] = sum / total_weight;
            }
        }
    });
    return smoothed;
}

}  // namespace spide
