// Vector types and elementary functions for kernels. Highway compiles this once for each target.
//
// A kernel walks a tile's lanes in steps of one vector and never adds across lanes, and it uses only
// operations that IEEE 754 rounds exactly. So its bits do not depend on the width of the vector.

#if defined(SPIDE_NUMERICS_SIMD_MATH_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_NUMERICS_SIMD_MATH_INL_HPP
#undef SPIDE_NUMERICS_SIMD_MATH_INL_HPP
#else
#define SPIDE_NUMERICS_SIMD_MATH_INL_HPP
#endif

#include <hwy/highway.h>

#include <numbers>

#include "spide/numerics/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, tile_width>;
using DoubleTag = hn::CappedTag<double, tile_width>;
using IntTag = hn::RebindToSigned<FloatTag>;
using UintTag = hn::RebindToUnsigned<FloatTag>;
using FloatVec = hn::Vec<FloatTag>;
using DoubleVec = hn::Vec<DoubleTag>;
using UintVec = hn::Vec<UintTag>;

inline constexpr std::size_t float_step = hn::MaxLanes(FloatTag{});
inline constexpr std::size_t double_step = hn::MaxLanes(DoubleTag{});

template <class T>
HWY_INLINE auto splat(T value) {
    return hn::Set(hn::CappedTag<T, tile_width>{}, value);
}

/// The vector of `lanes` that starts at `lane`. The unaligned form costs nothing more, and GCC 12 does not
/// always align the slot for a Lanes that a function returns.
template <class T>
HWY_INLINE auto load(const Lanes<T>& lanes, std::size_t lane) {
    return hn::LoadU(hn::CappedTag<T, tile_width>{}, lanes.data() + lane);
}

template <class Vector, class T>
HWY_INLINE void store(Vector value, Lanes<T>& lanes, std::size_t lane) {
    hn::StoreU(value, hn::CappedTag<T, tile_width>{}, lanes.data() + lane);
}

template <class Vector, class T>
HWY_INLINE void add_to(Vector value, Lanes<T>& lanes, std::size_t lane) {
    store(load(lanes, lane) + value, lanes, lane);
}

HWY_INLINE DoubleVec load_widened(const Floats& lanes, std::size_t lane) {
    return hn::PromoteTo(DoubleTag{}, hn::LoadU(hn::Rebind<float, DoubleTag>{}, lanes.data() + lane));
}

HWY_INLINE void store_narrowed(DoubleVec value, Floats& lanes, std::size_t lane) {
    const hn::Rebind<float, DoubleTag> tag;
    hn::StoreU(hn::DemoteTo(tag, value), tag, lanes.data() + lane);
}

/// Adds a short single-precision sum to its double-precision total.
HWY_INLINE void add_widened(const Floats& sum, Doubles& total) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        add_to(load_widened(sum, lane), total, lane);
    }
}

HWY_INLINE void add_widened(const Doubles& sum, Doubles& total) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) add_to(load(sum, lane), total, lane);
}

/// c0 + c1·x + c2·x² + ...
template <class... Higher>
HWY_INLINE FloatVec polynomial(FloatVec x, float c0, Higher... higher) {
    if constexpr (sizeof...(higher) == 0) {
        return splat(c0);
    } else {
        return hn::MulAdd(polynomial(x, higher...), x, splat(c0));
    }
}

// Highway's own Exp and Log take twice as long, for special cases that kernels rule out beforehand.
// The polynomials below are minimax fits for relative error.

/// eˣ for |x| ≤ 87, to 3 units in the last place for |x| ≤ 20 and 6 beyond. The scalar target, which has no
/// fused multiply-add, rounds n · log 2 and is good to 3 + |x| units.
HWY_INLINE FloatVec exp(FloatVec x) {
    // Adding 1.5 · 2²³ rounds x / log 2 to an integer n, and leaves n in the low bits.
    const auto shifter = splat(0x1.8p23F);
    const auto shifted = hn::MulAdd(x, splat(std::numbers::log2e_v<float>), shifter);
    const auto n = shifted - shifter;
    const auto rest = hn::NegMulAdd(n, splat(std::numbers::ln2_v<float>), x);
    const auto power =
        polynomial(rest, 1.0F, 0.999999707F, 0.499991495F, 0.166676362F, 0.0418979294F, 0.00829031453F);
    return hn::BitCast(FloatTag{},
                       hn::BitCast(IntTag{}, power) + hn::ShiftLeft<23>(hn::BitCast(IntTag{}, shifted)));
}

/// log(1 + x) for 0 ≤ x ≤ 1, to 3 units in the last place, or 4 on the scalar target.
HWY_INLINE FloatVec log1p_unit(FloatVec x) {
    // Odd and even powers apart, which halves the chain of dependent instructions.
    const auto square = x * x;
    const auto even = polynomial(square, -0.49999648F, -0.248571633F, -0.137537991F, -0.0300657685F);
    const auto odd = polynomial(square, 0.333213226F, 0.191536534F, 0.0792044969F, 0.00536481838F);
    return hn::MulAdd(hn::MulAdd(odd, x, even), square, x);
}

/// log x for normal x > 0. The error is 2·10⁻⁷ · max(1, |log x|), so it is not relative just below 1.
HWY_INLINE FloatVec log(FloatVec x) {
    const auto bits = hn::BitCast(IntTag{}, x);
    const auto exponent = hn::ShiftRight<23>(bits) - splat(127);
    const auto mantissa = hn::BitCast(FloatTag{}, bits - hn::ShiftLeft<23>(exponent));
    return hn::MulAdd(hn::ConvertTo(FloatTag{}, exponent), splat(std::numbers::ln2_v<float>),
                      log1p_unit(mantissa - splat(1.0F)));
}

/// exp(−|a|) for |a| ≤ 87, from which logistic() goes on.
HWY_INLINE FloatVec exp_minus_abs(FloatVec a) {
    return exp(hn::Or(a, hn::SignBit(FloatTag{})));
}

/// Functions of x = eᵃ that neither overflow nor cancel: each is within 3 more units than exp().
struct Logistic {
    FloatVec share;  ///< x / (1 + x)
    FloatVec rest;   ///< 1 / (1 + x)
    FloatVec bend;   ///< log(1 + x) − max(a, 0)
};

/// `small` is exp_minus_abs(a). The compiler drops the work for members that the caller does not read.
HWY_INLINE Logistic logistic(FloatVec a, FloatVec small) {
    const auto one = splat(1.0F);
    return {hn::IfNegativeThenElse(a, small, one) / (one + small),
            hn::IfNegativeThenElse(a, one, small) / (one + small), log1p_unit(small)};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
