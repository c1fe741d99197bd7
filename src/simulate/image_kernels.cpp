#include "simulate/image_kernels.hpp"

#include <algorithm>
#include <array>
#include <numbers>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/image_kernels.cpp"
#include <hwy/foreach_target.h>

#include "numerics/philox-inl.hpp"
#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

void set_affine_kernel(std::span<const Floats> floor, std::span<const Floats> slope, float level,
                       float* spectrum) {
    for (std::size_t tile = 0; tile < floor.size(); ++tile) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            hn::Store(hn::MulAdd(load(slope[tile], lane), splat(level), load(floor[tile], lane)), FloatTag{},
                      spectrum + tile * tile_width + lane);
        }
    }
}

/// Two standard normals. The angle covers half a turn, where Taylor's series reach single precision, and
/// the spare bit of the first word chooses the half.
HWY_INLINE std::array<FloatVec, 2> normal_pair(UintVec first, UintVec second) {
    const auto to_float = [](UintVec bits)
                              HWY_ATTR { return hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, bits)); };
    const auto uniform = hn::MulAdd(to_float(hn::ShiftRight<1>(first)), splat(0x1p-31F), splat(0x1p-32F));
    const auto length = hn::Sqrt(hn::Max(splat(-2.0F) * log(uniform), splat(0.0F)));
    const auto radius = hn::Xor(length, hn::BitCast(FloatTag{}, hn::ShiftLeft<31>(first)));
    const auto angle = to_float(second) * splat(std::numbers::pi_v<float> * 0x1p-32F);
    const auto square = angle * angle;
    const auto cosine = polynomial(square, 1.0F, -1.0F / 2, 1.0F / 24, -1.0F / 720, 1.0F / 40320,
                                   -1.0F / 3628800, 1.0F / 479001600.0F);
    const auto sine = angle * polynomial(square, 1.0F, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880,
                                         -1.0F / 39916800.0F);
    return {radius * cosine, radius * sine};
}

void add_normal_noise_kernel(float sd, Seed seed, std::uint32_t index, float* spectrum, std::size_t n_tiles) {
    for (std::size_t first = 0; first < n_tiles; first += 4) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto subindex =
                hn::Iota(UintTag{}, static_cast<std::uint32_t>(first / 4 * tile_width + lane));
            const auto bits = random_bits(seed, Purpose::image_noise, splat(index), subindex);
            const std::array normals{normal_pair(bits[0], bits[1]), normal_pair(bits[2], bits[3])};
#pragma GCC unroll 4
            for (std::size_t n = 0; n < 4; ++n) {
                if (first + n == n_tiles) break;
                float* values = spectrum + (first + n) * tile_width + lane;
                hn::Store(hn::MulAdd(normals[n / 2][n % 2], splat(sd), hn::Load(FloatTag{}, values)),
                          FloatTag{}, values);
            }
        }
    }
}

}  // namespace
}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(set_affine_kernel);
HWY_EXPORT(add_normal_noise_kernel);

void set_affine(std::span<const Floats> floor, std::span<const Floats> slope, float level,
                std::span<float> spectrum) {
    HWY_DYNAMIC_DISPATCH(set_affine_kernel)(floor, slope, level, spectrum.data());
}

void add_normal_noise(float sd, Seed seed, std::size_t index, std::span<float> spectrum) {
    const std::size_t n_tiles = tiles_for(spectrum.size());
    HWY_DYNAMIC_DISPATCH(add_normal_noise_kernel)
    (sd, seed, static_cast<std::uint32_t>(index), spectrum.data(), n_tiles);
    std::fill(spectrum.data() + spectrum.size(), spectrum.data() + n_tiles * tile_width, 0.0F);
}

}  // namespace spide
#endif
