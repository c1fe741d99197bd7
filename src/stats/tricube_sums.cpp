#include "stats/tricube_sums.hpp"

#include "numerics/lane_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "stats/tricube_sums.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

LineSums tricube_sums(std::span<const PointGroup> groups, double centre, double radius) {
    const auto inverse_radius = splat(radius > 0 ? 1 / radius : 0.0);
    const auto reach = splat(zero_beyond * radius);
    std::array<Doubles, 5> totals;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        std::array<DoubleVec, 5> sums;
        sums.fill(splat(0.0));
        for (const PointGroup& group : groups) {
            const auto d = load(group.x, lane) - splat(centre);
            const auto u = hn::Abs(d) * inverse_radius;
            const auto rest = hn::NegMulAdd(hn::IfThenElseZero(u > splat(flat_within), u * u), u, splat(1.0));
            const auto w =
                hn::IfThenZeroElse(hn::Abs(d) > reach, rest * rest * (rest * load(group.weight, lane)));
            const auto wd = w * d;
            const auto y = load(group.y, lane);
            sums = {sums[0] + w, sums[1] + wd, hn::MulAdd(wd, d, sums[2]), hn::MulAdd(w, y, sums[3]),
                    hn::MulAdd(wd, y, sums[4])};
        }
        for (std::size_t k = 0; k < sums.size(); ++k) store(sums[k], totals[k], lane);
    }
    const auto total = [&](std::size_t k) { return sum_over_lanes(totals[k]); };
    return {total(0), total(1), total(2), total(3), total(4)};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(tricube_sums);

LineSums tricube_sums(std::span<const PointGroup> groups, double centre, double radius) {
    return HWY_DYNAMIC_DISPATCH(tricube_sums)(groups, centre, radius);
}

}  // namespace spide
#endif
