#include "simulate/tile_terms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/tile_terms.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

template <std::size_t Cells>
HWY_INLINE void sum_terms(std::span<const Floats> terms, const float* regressors, Floats* log_means) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        std::array<FloatVec, Cells> sums;
        for (auto& sum : sums) sum = splat(0.0F);
        for (std::size_t j = 0; j < terms.size(); ++j) {
            const auto term = load(terms[j], lane);
#pragma GCC unroll 4
            for (std::size_t i = 0; i < Cells; ++i)
                sums[i] = sums[i] + term * splat(regressors[i * terms.size() + j]);
        }
#pragma GCC unroll 4
        for (std::size_t i = 0; i < Cells; ++i) store(sums[i], log_means[i], lane);
    }
}

}  // namespace

void apply_terms(std::span<const Floats> terms, const float* regressors, std::span<Floats> log_means) {
    // Several cells share each load of a term, and their sums do not wait for each other.
    constexpr std::size_t together = 4;
    std::size_t i = 0;
    for (; i + together <= log_means.size(); i += together)
        sum_terms<together>(terms, regressors + i * terms.size(), &log_means[i]);
    for (; i < log_means.size(); ++i) sum_terms<1>(terms, regressors + i * terms.size(), &log_means[i]);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(apply_terms);

void apply_terms(std::span<const Floats> terms, std::span<const float> regressors,
                 std::span<Floats> log_means) {
    HWY_DYNAMIC_DISPATCH(apply_terms)(terms, regressors.data(), log_means);
}

}  // namespace spide
#endif
