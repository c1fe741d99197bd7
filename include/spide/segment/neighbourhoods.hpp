#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/segment/options.hpp"

namespace spide {

struct Neighbour {
    std::size_t pixel = 0;
    double weight = 0;  ///< Not normalised: 1 for the pixel itself.
};

/// For each pixel, those of the image within `r` of it in x and y, itself included, with the weights of
/// Alexandrov and Kobarg (2011). The Gaussian weight has the SD (2r + 1) / 4. The adaptive weight is that
/// times exp(-d² / 2λ²), where d is the distance between the two spectra and λ is half the largest d in
/// the neighbourhood.
class Neighbourhoods {
public:
    Neighbourhoods(const Image& image, int r, Weights weights);
    /// With Gaussian weights.
    Neighbourhoods(std::span<const Pixel> positions, int r);

    /// Ordered by position.
    [[nodiscard]] std::span<const Neighbour> of(std::size_t pixel) const {
        return std::span(neighbours_).subspan(starts_[pixel], starts_[pixel + 1] - starts_[pixel]);
    }

private:
    void adapt_to(const Image& image);

    std::vector<std::size_t> starts_;
    std::vector<Neighbour> neighbours_;
};

/// For each centre c and pixel i, S(i, c): the weighted mean, over the neighbours l of i, of the Euclidean
/// distance between c and the spectrum of l times `scale`. The centres and the scale are padded and
/// aligned as an Image's spectra are; a null scale stands for ones. One pass over the image serves all.
[[nodiscard]] std::vector<std::vector<double>> spatial_distances(const Image& image,
                                                                 const Neighbourhoods& neighbourhoods,
                                                                 std::span<const float* const> centres,
                                                                 const float* scale = nullptr);

}  // namespace spide
