// Philox4x32-10 with one counter in each lane. Highway compiles this once for each target.

#if defined(SPIDE_NUMERICS_PHILOX_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_NUMERICS_PHILOX_INL_HPP
#undef SPIDE_NUMERICS_PHILOX_INL_HPP
#else
#define SPIDE_NUMERICS_PHILOX_INL_HPP
#endif

#include <array>

#include "numerics/philox.hpp"
#include "numerics/simd_math-inl.hpp"
#include "spide/numerics/random.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

struct WideProduct {
    UintVec high;
    UintVec low;
};

HWY_INLINE WideProduct multiply_wide(UintVec x, std::uint32_t factor) {
#if HWY_TARGET == HWY_SCALAR
    const std::uint64_t product = std::uint64_t{hn::GetLane(x)} * factor;
    return {splat(static_cast<std::uint32_t>(product >> 32U)), splat(static_cast<std::uint32_t>(product))};
#else
    const auto even = hn::BitCast(UintTag{}, hn::MulEven(x, splat(factor)));
    const auto odd = hn::BitCast(UintTag{}, hn::MulEven(hn::DupOdd(x), splat(factor)));
    return {hn::OddEven(odd, hn::DupOdd(even)), hn::OddEven(hn::DupEven(odd), even)};
#endif
}

/// In each lane, four values of Stream(seed, purpose, index, subindex).bits(), from the (4 · block)th on, and
/// then those of the next subindexes. Their rounds are interleaved, since each waits for the last.
template <std::size_t Blocks = 1>
HWY_INLINE std::array<UintVec, 4 * Blocks> random_bits(Seed seed, Purpose purpose, UintVec index,
                                                       UintVec subindex, std::uint32_t block = 0) {
    std::array<UintVec, 4 * Blocks> words;
    for (std::size_t i = 0; i < words.size(); i += 4) {
        words[i] = splat(block);
        words[i + 1] = subindex + splat(static_cast<std::uint32_t>(i / 4));
        words[i + 2] = index;
        words[i + 3] = splat(static_cast<std::uint32_t>(purpose));
    }
    auto key_low = static_cast<std::uint32_t>(seed.value);
    auto key_high = static_cast<std::uint32_t>(seed.value >> 32U);
#pragma GCC unroll 10
    for (int round = 0; round < philox::n_rounds; ++round) {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < 4 * Blocks; i += 4) {
            const auto first = multiply_wide(words[i], philox::multipliers[0]);
            const auto second = multiply_wide(words[i + 2], philox::multipliers[1]);
            words[i] = hn::Xor3(second.high, words[i + 1], splat(key_low));
            words[i + 1] = second.low;
            words[i + 2] = hn::Xor3(first.high, words[i + 3], splat(key_high));
            words[i + 3] = first.low;
        }
        key_low += philox::key_steps[0];
        key_high += philox::key_steps[1];
    }
    return words;
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
