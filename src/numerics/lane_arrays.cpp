#include "numerics/lane_arrays.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/lane_arrays.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as each of Highway's -inl headers must be.
#include <hwy/contrib/math/math-inl.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void copy_lanes(std::span<const Doubles> from, std::span<Doubles> to, LaneSet lanes) {
    const hn::RebindToUnsigned<DoubleTag> bits;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto own_bits = hn::Set(bits, 1) << hn::Iota(bits, lane);
        const auto chosen =
            hn::RebindMask(DoubleTag{}, hn::TestBit(hn::Set(bits, lanes.to_ulong()), own_bits));
        for (std::size_t i = 0; i < from.size(); ++i)
            store(hn::IfThenElse(chosen, load(from[i], lane), load(to[i], lane)), to[i], lane);
    }
}

void step_lanes(std::span<const Doubles> from, std::span<const Doubles> step, const Doubles& length,
                std::span<Doubles> to) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto own = load(length, lane);
        for (std::size_t i = 0; i < from.size(); ++i)
            store(load(from[i], lane) + hn::IfThenElseZero(own > splat(0.0), own * load(step[i], lane)),
                  to[i], lane);
    }
}

void dot_lanes(std::span<const Doubles> x, std::span<const Doubles> y, Doubles& sums) {
    std::array<DoubleVec, tile_width / double_step> parts;
    parts.fill(splat(0.0));
    for (std::size_t i = 0; i < x.size(); ++i) {
        for (std::size_t v = 0; v < parts.size(); ++v)
            parts[v] += load(x[i], v * double_step) * load(y[i], v * double_step);
    }
    for (std::size_t v = 0; v < parts.size(); ++v) store(parts[v], sums, v * double_step);
}

void weighted_squares(std::span<const double> weights, std::span<const Doubles> x, Doubles& sums) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        auto sum = splat(0.0);
        for (std::size_t i = 0; i < weights.size(); ++i)
            sum += splat(weights[i]) * load(x[i], lane) * load(x[i], lane);
        store(sum, sums, lane);
    }
}

void take_logs(std::span<Doubles> values) {
    for (Doubles& value : values) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            store(hn::Log(DoubleTag{}, load(value, lane)), value, lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(copy_lanes);
HWY_EXPORT(step_lanes);
HWY_EXPORT(dot_lanes);
HWY_EXPORT(weighted_squares);
HWY_EXPORT(take_logs);

void copy_lanes(std::span<const Doubles> from, std::span<Doubles> to, LaneSet lanes) {
    HWY_DYNAMIC_DISPATCH(copy_lanes)(from, to, lanes);
}

void step_lanes(std::span<const Doubles> from, std::span<const Doubles> step, const Doubles& length,
                std::span<Doubles> to) {
    HWY_DYNAMIC_DISPATCH(step_lanes)(from, step, length, to);
}

Doubles dot_lanes(std::span<const Doubles> x, std::span<const Doubles> y) {
    Doubles sums;
    HWY_DYNAMIC_DISPATCH(dot_lanes)(x, y, sums);
    return sums;
}

Doubles weighted_squares(std::span<const double> weights, std::span<const Doubles> x) {
    Doubles sums;
    HWY_DYNAMIC_DISPATCH(weighted_squares)(weights, x, sums);
    return sums;
}

void take_logs(std::span<Doubles> values) {
    HWY_DYNAMIC_DISPATCH(take_logs)(values);
}

}  // namespace spide
#endif
