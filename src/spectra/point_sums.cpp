#include "spectra/point_sums.hpp"

#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "spectra/point_sums.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using OneDouble = hn::CappedTag<double, 1>;

template <class Tag>
HWY_INLINE auto widened(Tag d, const float* values) {
    return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, Tag>{}, values));
}

template <class Tag>
HWY_INLINE void add_at(Tag d, hn::Vec<Tag> value, double* total) {
    hn::StoreU(hn::LoadU(d, total) + value, d, total);
}

template <class Tag>
HWY_INLINE void add_points(Tag d, const float* values, double factor, double* sums, double* squares,
                           double* counts) {
    const auto x = widened(d, values) * hn::Set(d, factor);
    add_at(d, x, sums);
    add_at(d, x * x, squares);
    add_at(d, hn::IfThenZeroElse(x == hn::Zero(d), hn::Set(d, 1.0)), counts);
}

void add_points_kernel(std::span<const float> values, double factor, PointSums& totals) {
    double* sums = totals.sums.data();
    double* squares = totals.squares.data();
    double* counts = totals.counts.data();
    std::size_t i = 0;
    for (; i + double_step <= values.size(); i += double_step)
        add_points(DoubleTag{}, &values[i], factor, sums + i, squares + i, counts + i);
    for (; i < values.size(); ++i)
        add_points(OneDouble{}, &values[i], factor, sums + i, squares + i, counts + i);
}

SpectrumTotals totals_kernel(std::span<const float> values) {
    Doubles sums{};
    Doubles squares{};
    const std::size_t n_tiled = values.size() / tile_width * tile_width;
    for (std::size_t first = 0; first < n_tiled; first += tile_width) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto x = widened(DoubleTag{}, &values[first + lane]);
            add_to(x, sums, lane);
            add_to(x * x, squares, lane);
        }
    }
    SpectrumTotals totals{std::accumulate(sums.begin(), sums.end(), 0.0),
                          std::accumulate(squares.begin(), squares.end(), 0.0)};
    for (const double x : values.subspan(n_tiled)) {
        totals.sum += x;
        totals.squares += x * x;
    }
    return totals;
}

}  // namespace
}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_points_kernel);
HWY_EXPORT(totals_kernel);

void PointSums::reset(std::size_t n_points) {
    for (std::vector<double>* totals : {&sums, &squares, &counts}) totals->assign(n_points, 0);
}

void PointSums::add(std::span<const float> values, double factor) {
    HWY_DYNAMIC_DISPATCH(add_points_kernel)(values, factor, *this);
}

SpectrumTotals totals_of(std::span<const float> values) {
    return HWY_DYNAMIC_DISPATCH(totals_kernel)(values);
}

}  // namespace spide
#endif
