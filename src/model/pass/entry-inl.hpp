// The negative binomial of one entry in each lane. Highway compiles this once for each target.

#if defined(SPIDE_MODEL_ENTRY_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_MODEL_ENTRY_INL_HPP
#undef SPIDE_MODEL_ENTRY_INL_HPP
#else
#define SPIDE_MODEL_ENTRY_INL_HPP
#endif

#include "model/pass/likelihood.hpp"
#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// The quantities of one entry in each lane. With x = ψμ, `share` is x / (1 + x) and `rest` is 1 / (1 + x).
struct Entry : Logistic {
    FloatVec y;
    FloatVec size;
    FloatVec log_x;

    [[nodiscard]] HWY_INLINE FloatVec log1p_x() const { return hn::Max(log_x, splat(0.0F)) + bend; }
    [[nodiscard]] HWY_INLINE FloatVec plus_log_likelihood(FloatVec sum) const {
        const auto slope = hn::IfNegativeThenElse(log_x, y, hn::Neg(size));
        return hn::NegMulAdd(y + size, bend, hn::MulAdd(log_x, slope, sum));
    }
    [[nodiscard]] HWY_INLINE FloatVec weight() const { return size * share; }
    [[nodiscard]] HWY_INLINE FloatVec score() const { return hn::MulSub(y, rest, weight()); }
    [[nodiscard]] HWY_INLINE FloatVec curvature() const { return (y + size) * share * rest; }
};

/// Holds η + `shift` within the genes' limits, which also keep it within the range of exp.
struct Limits {
    HWY_INLINE Limits(FloatVec shift, FloatVec max_eta)
        : least(shift + splat(NegativeBinomial::min_eta)), greatest(shift + max_eta) {}

    HWY_INLINE FloatVec operator()(FloatVec shifted) const { return hn::Clamp(shifted, least, greatest); }

    FloatVec least;
    FloatVec greatest;
};

HWY_INLINE Limits widest_limits() {
    return {splat(0.0F), splat(NegativeBinomial::no_cap[0])};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
