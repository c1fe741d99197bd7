// Elementary functions in double precision. As in simd_math-inl.hpp, their bits do not depend on the width of
// the vector. Highway compiles this once for each target.

#if defined(SPIDE_NUMERICS_DOUBLE_MATH_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_NUMERICS_DOUBLE_MATH_INL_HPP
#undef SPIDE_NUMERICS_DOUBLE_MATH_INL_HPP
#else
#define SPIDE_NUMERICS_DOUBLE_MATH_INL_HPP
#endif

#include <array>
#include <numbers>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

using WordTag = hn::RebindToUnsigned<DoubleTag>;

HWY_INLINE auto bits_of(DoubleVec x) {
    return hn::BitCast(WordTag{}, x);
}

/// The sum of terms[k] · xᵏ. Odd and even powers are apart, which halves the chain of dependent instructions.
template <std::size_t Size>
HWY_INLINE DoubleVec power_series(DoubleVec x, const std::array<double, Size>& terms) {
    static_assert(Size % 2 == 0);
    const auto square = x * x;
    auto even = splat(terms[Size - 2]);
    auto odd = splat(terms[Size - 1]);
#pragma GCC unroll 8
    for (std::size_t k = Size - 2; k > 0; k -= 2) {
        even = hn::MulAdd(even, square, splat(terms[k - 2]));
        odd = hn::MulAdd(odd, square, splat(terms[k - 1]));
    }
    return hn::MulAdd(odd, x, even);
}

/// eˣ for |x| ≤ 700, to 3 units in the last place.
HWY_INLINE DoubleVec exp(DoubleVec x) {
    static constexpr auto taylor = [] {
        std::array<double, 14> terms{1};
        for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<double>(k);
        return terms;
    }();
    // Adding 1.5 · 2⁵² rounds x / log 2 to an integer n, and leaves n in the low bits.
    const auto shifter = splat(0x1.8p52);
    const auto shifted = hn::MulAdd(x, splat(std::numbers::log2e), shifter);
    const auto n = shifted - shifter;
    // log 2 in two parts, of which the first has an exact product with n.
    const auto rest =
        hn::NegMulAdd(n, splat(0x1.a39ef35793c76p-33), hn::NegMulAdd(n, splat(0x1.62e42feep-1), x));
    return hn::BitCast(DoubleTag{},
                       bits_of(power_series(rest, taylor)) + hn::ShiftLeft<52>(bits_of(shifted)));
}

/// log(a / b), where a and the ratio are positive normal numbers and 2⁻¹⁰²¹ ≤ b ≤ 2¹⁰²². The ratio is never
/// rounded, so the result is good to 4 units in the last place even where it is close to 0.
HWY_INLINE DoubleVec log_ratio(DoubleVec a, DoubleVec b) {
    static constexpr auto taylor = [] {
        std::array<double, 12> terms{};
        for (std::size_t k = 0; k < terms.size(); ++k) terms[k] = 2 / static_cast<double>(2 * k + 1);
        return terms;
    }();
    // A number's bits are nearly linear in its logarithm. Their difference gives the power of 2 that brings
    // a within a factor of 1.5 of b, and the rest is 2 artanh(s) with |s| ≤ 0.2.
    const auto biased = hn::ShiftRight<52>(bits_of(a) - bits_of(b) + bits_of(splat(1.5)));
    const auto near = hn::BitCast(DoubleTag{}, bits_of(a) + bits_of(splat(1.0)) - hn::ShiftLeft<52>(biased));
    const auto exponent = hn::Or(hn::BitCast(DoubleTag{}, biased), splat(0x1p52)) - splat(0x1p52 + 1023);
    const auto s = (near - b) / (near + b);
    return hn::MulAdd(s, power_series(s * s, taylor), exponent * splat(std::numbers::ln2));
}

/// log x for normal x > 0, to 4 units in the last place.
HWY_INLINE DoubleVec log(DoubleVec x) {
    return log_ratio(x, splat(1.0));
}

/// sin x for |x| ≤ π/2, to 6 units in the last place.
HWY_INLINE DoubleVec sin(DoubleVec x) {
    static constexpr auto taylor = [] {
        std::array<double, 10> terms{1};
        for (std::size_t k = 1; k < terms.size(); ++k)
            terms[k] = -terms[k - 1] / static_cast<double>(2 * k * (2 * k + 1));
        return terms;
    }();
    return x * power_series(x * x, taylor);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
