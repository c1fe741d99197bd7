#include "model/twostage/log_expression.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/twostage/log_expression.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void to_log_expression(std::span<Floats> rows, const float* scales, const Floats& origin, Doubles& squares) {
    Floats sums;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto start = load(origin, lane);
        auto sum = splat(0.0F);
        for (std::size_t i = 0; i < rows.size(); ++i) {
            const auto value = log(hn::MulAdd(load(rows[i], lane), splat(scales[i]), splat(1.0F))) - start;
            store(value, rows[i], lane);
            sum = hn::MulAdd(value, value, sum);
        }
        store(sum, sums, lane);
    }
    add_widened(sums, squares);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(to_log_expression);

void to_log_expression(std::span<Floats> rows, std::span<const float> scales, const Floats& origin,
                       Doubles& squares) {
    HWY_DYNAMIC_DISPATCH(to_log_expression)(rows, scales.data(), origin, squares);
}

}  // namespace spide
#endif
