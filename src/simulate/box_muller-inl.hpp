// Normal values from random bits, across lanes. Highway compiles this once for each target.

#if defined(SPIDE_SIMULATE_BOX_MULLER_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_SIMULATE_BOX_MULLER_INL_HPP
#undef SPIDE_SIMULATE_BOX_MULLER_INL_HPP
#else
#define SPIDE_SIMULATE_BOX_MULLER_INL_HPP
#endif

#include "numerics/philox-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// cos 2πt, to 10⁻⁶, as the sine of what is left to a quarter turn.
HWY_INLINE FloatVec cos_of_turns(FloatVec t) {
    const auto left = splat(0.25F) - hn::Abs(t - hn::Round(t));
    return left * polynomial(left * left, 6.28316404F, -41.3371423F, 81.3407679F, -70.993423F);
}

/// Uniform on (0, 1).
HWY_INLINE FloatVec to_uniform(UintVec bits) {
    const auto whole = hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, hn::ShiftRight<9>(bits)));
    return (whole + splat(0.5F)) * splat(0x1p-23F);
}

struct NormalPair {
    FloatVec x;
    FloatVec y;
};

/// Box and Muller's transform.
HWY_INLINE NormalPair normal_pair(UintVec radius_bits, UintVec angle_bits, float sd) {
    // The logarithm's error may take it just above 0.
    const auto squared = hn::Max(splat(-2.0F) * log(to_uniform(radius_bits)), splat(0.0F));
    const auto radius = hn::Sqrt(squared) * splat(sd);
    const auto angle = to_uniform(angle_bits);
    return {radius * cos_of_turns(angle), radius * cos_of_turns(angle - splat(0.25F))};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
