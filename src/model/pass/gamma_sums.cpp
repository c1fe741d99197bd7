#include "model/pass/gamma_sums.hpp"

#include "numerics/lane_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/gamma_sums.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as each of Highway's -inl headers must be.
#include <hwy/contrib/math/math-inl.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void add_gamma_terms(std::span<const WeightedCounts> terms, double shift, std::array<Doubles, 3>& sums) {
    for (const WeightedCounts& term : terms) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto x = load(term.counts, lane) + splat(shift);
            const auto log_x = hn::Log(DoubleTag{}, x);
            const auto u = splat(1.0) / x;
            const auto series = [v = u * u](double c0, double c1, double c2) {
                return hn::MulAdd(hn::MulAdd(splat(c2), v, splat(c1)), v, splat(c0));
            };
            const std::array values{
                hn::MulSub(x - splat(0.5), log_x, x) + u * series(1.0 / 12, -1.0 / 360, 1.0 / 1260),
                log_x - u * (splat(0.5) + u * series(1.0 / 12, -1.0 / 120, 1.0 / 252)),
                u * (splat(1.0) + u * (splat(0.5) + u * series(1.0 / 6, -1.0 / 30, 1.0 / 42)))};
            for (std::size_t k = 0; k < sums.size(); ++k)
                add_to(load(term.n_cells, lane) * values[k], sums[k], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_gamma_terms);

GammaSums gamma_sums(std::span<const WeightedCounts> terms, double shift) {
    if (terms.empty()) return {};
    std::array<Doubles, 3> sums{};
    HWY_DYNAMIC_DISPATCH(add_gamma_terms)(terms, shift, sums);
    return {sum_over_lanes(sums[0]), sum_over_lanes(sums[1]), sum_over_lanes(sums[2])};
}

}  // namespace spide
#endif
