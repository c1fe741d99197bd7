#pragma once

#include <cstddef>
#include <span>

#include "spide/numerics/lanes.hpp"
#include "spide/numerics/random.hpp"

// Each `spectrum` here is an Image's: aligned, and followed by padding that stays 0.

namespace spide {

/// Sets the spectrum to `floor + slope * level`, both of which are 0 in the padding.
void set_affine(std::span<const Floats> floor, std::span<const Floats> slope, float level,
                std::span<float> spectrum);

/// Adds independent normal noise. Of the 64 features from 64 g on, the four at lane l of their tiles come
/// from the first four words of Stream(seed, Purpose::image_noise, index, 16 g + l), by Box and Muller.
void add_normal_noise(float sd, Seed seed, std::size_t index, std::span<float> spectrum);

}  // namespace spide
