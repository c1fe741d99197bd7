#include "spide/numerics/selection.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/selection.cpp"
#include <hwy/foreach_target.h>

#include "numerics/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

constexpr float infinity = std::numeric_limits<float>::infinity();

/// The MAD of a normal sample over its median absolute deviation.
constexpr float mad_scale = 1.4826F;

/// Each round of a selection reads one and writes the other.
using Buffers = std::array<float*, 2>;

/// Fills the last vector with +∞, which ranks above every value, so that loops need no remainder.
void pad(float* values, std::size_t n) {
    hn::StoreU(splat(infinity), FloatTag{}, values + n);
}

HWY_INLINE std::size_t total_of(hn::Vec<IntTag> counts) {
    return static_cast<std::size_t>(hn::GetLane(hn::SumOfLanes(IntTag{}, counts)));
}

/// Counting in each lane is faster than moving every mask out of the vector unit.
HWY_INLINE hn::Vec<IntTag> plus_one_where(hn::Mask<FloatTag> mask, hn::Vec<IntTag> counts) {
    return hn::IfThenElse(hn::RebindMask(IntTag{}, mask), counts + splat(1), counts);
}

struct Split {
    std::size_t n_below = 0;
    std::size_t n_kept = 0;
};

/// Copies the values in [low, high] to `kept`.
Split keep_between(const float* values, std::size_t n, float low, float high, float* kept) {
    auto n_below = splat(0);
    std::size_t n_kept = 0;
    for (std::size_t i = 0; i < n; i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, values + i);
        const auto below = x < splat(low);
        const auto inside = hn::AndNot(below, x <= splat(high));
        hn::StoreU(compress(x, inside), FloatTag{}, kept + n_kept);
        n_kept += hn::CountTrue(FloatTag{}, inside);
        n_below = plus_one_where(below, n_below);
    }
    pad(kept, n_kept);
    return {total_of(n_below), n_kept};
}

/// Sorts one tile of values by counting, for each, those below it: no branch to mispredict.
Floats sorted(const Floats& values) {
    Lanes<std::int32_t> ranks{};
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        auto rank = splat(0);
        for (const float other : values) {
            rank =
                rank - hn::VecFromMask(IntTag{}, hn::RebindMask(IntTag{}, splat(other) < load(values, lane)));
        }
        store(rank, ranks, lane);
    }
    // Equal values share a rank, and leave gaps after it.
    auto result = Floats::all(-infinity);
    for (std::size_t i = 0; i < tile_width; ++i) result[static_cast<std::size_t>(ranks[i])] = values[i];
    for (std::size_t i = 1; i < tile_width; ++i) result[i] = std::max(result[i], result[i - 1]);
    return result;
}

/// The value of the given rank, from 0, among padded `values`. Each round brackets it between two values of
/// a sample and keeps what lies between (Floyd and Rivest 1975).
float select(const float* values, std::size_t n, std::size_t rank, Buffers buffers) {
    constexpr float largest = std::numeric_limits<float>::max();
    constexpr std::size_t margin = 2;
    while (n > tile_width) {
        const auto sample = sorted(
            make_lanes<float>([&](std::size_t i) { return values[(2 * i + 1) * n / (2 * tile_width)]; }));
        const std::size_t place = rank * tile_width / n;
        const float low = sample[std::max(place, margin) - margin];
        const float high = sample[std::min(place + margin, tile_width - 1)];
        const auto keep = [&](float from, float to) { return keep_between(values, n, from, to, buffers[0]); };
        Split split = keep(low, high);
        if (rank < split.n_below) {
            split = keep(-largest, std::nextafter(low, -infinity));
        } else if (rank >= split.n_below + split.n_kept) {
            split = keep(std::nextafter(high, infinity), largest);
        } else if (split.n_kept == n || low == high) {
            // Ties: the bracket would not shrink unless its lowest value is set aside.
            split = keep(std::nextafter(low, infinity), high);
            if (rank < split.n_below) return low;
        }
        n = split.n_kept;
        rank -= split.n_below;
        values = buffers[0];
        std::swap(buffers[0], buffers[1]);
    }
    return sorted(make_lanes<float>([&](std::size_t i) { return i < n ? values[i] : infinity; }))[rank];
}

float median(const float* values, std::size_t n, Buffers buffers) {
    const float upper = select(values, n, n / 2, buffers);
    if (n % 2 == 1) return upper;
    auto lower = splat(-infinity);
    auto n_below = splat(0);
    for (std::size_t i = 0; i < n; i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, values + i);
        const auto below = x < splat(upper);
        lower = hn::IfThenElse(below, hn::Max(lower, x), lower);
        n_below = plus_one_where(below, n_below);
    }
    return total_of(n_below) < n / 2 ? upper : (hn::GetLane(hn::MaxOfLanes(FloatTag{}, lower)) + upper) / 2;
}

/// Overwrites the values.
float mad(float* values, std::size_t n, float centre, Buffers buffers) {
    for (std::size_t i = 0; i < n; i += float_step)
        hn::StoreU(hn::Abs(hn::LoadU(FloatTag{}, values + i) - splat(centre)), FloatTag{}, values + i);
    return mad_scale * median(values, n, buffers);
}

/// Copies the values and pads them. Returns the largest.
float copy_in(std::span<const float> values, float* copy) {
    auto largest = splat(values[0]);
    std::size_t i = 0;
    for (; i + float_step <= values.size(); i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, &values[i]);
        largest = hn::Max(largest, x);
        hn::StoreU(x, FloatTag{}, copy + i);
    }
    for (; i < values.size(); ++i) largest = hn::Max(largest, splat(copy[i] = values[i]));
    pad(copy, values.size());
    return hn::GetLane(hn::MaxOfLanes(FloatTag{}, largest));
}

}  // namespace

RobustSpread spread(std::span<const float> values, float* scratch, std::size_t stride) {
    const Buffers buffers{scratch + stride, scratch + 2 * stride};
    copy_in(values, scratch);
    const float centre = median(scratch, values.size(), buffers);
    return {centre, mad(scratch, values.size(), centre, buffers)};
}

float median_of_nonzero(std::span<const float> values, float* scratch, std::size_t stride) {
    std::size_t n = 0;
    std::size_t i = 0;
    for (; i + float_step <= values.size(); i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, &values[i]);
        const auto is_nonzero = hn::Not(x == splat(0.0F));
        hn::StoreU(compress(x, is_nonzero), FloatTag{}, scratch + n);
        n += hn::CountTrue(FloatTag{}, is_nonzero);
    }
    for (; i < values.size(); ++i) {
        if (values[i] != 0) scratch[n++] = values[i];
    }
    pad(scratch, n);
    return n == 0 ? 0 : median(scratch, n, {scratch + stride, scratch + 2 * stride});
}

float upper_fence(std::span<const float> values, float n_mads, float* scratch, std::size_t stride) {
    const Buffers buffers{scratch + stride, scratch + 2 * stride};
    const float largest = copy_in(values, scratch);
    const float centre = median(scratch, values.size(), buffers);

    // The fence is above every value if fewer than half are this near the centre, with room for rounding.
    const auto reach = splat(1.001F * (largest - centre) / (n_mads * mad_scale));
    auto n_near = splat(0);
    for (std::size_t i = 0; i < values.size(); i += float_step)
        n_near = plus_one_where(hn::Abs(hn::LoadU(FloatTag{}, scratch + i) - splat(centre)) <= reach, n_near);
    if (2 * total_of(n_near) < values.size()) return infinity;
    return centre + n_mads * mad(scratch, values.size(), centre, buffers);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(spread);
HWY_EXPORT(median_of_nonzero);
HWY_EXPORT(upper_fence);

std::size_t MedianFinder::make_room(std::size_t n_values) {
    const std::size_t stride = (tiles_for(n_values) + 1) * tile_width;
    scratch_.resize(3 * stride / tile_width);
    return stride;
}

RobustSpread MedianFinder::spread(std::span<const float> values) {
    const std::size_t stride = make_room(values.size());
    return HWY_DYNAMIC_DISPATCH(spread)(values, scratch_[0].data(), stride);
}

float MedianFinder::median_of_nonzero(std::span<const float> values) {
    const std::size_t stride = make_room(values.size());
    return HWY_DYNAMIC_DISPATCH(median_of_nonzero)(values, scratch_[0].data(), stride);
}

float MedianFinder::upper_fence(std::span<const float> values, float n_mads) {
    const std::size_t stride = make_room(values.size());
    return HWY_DYNAMIC_DISPATCH(upper_fence)(values, n_mads, scratch_[0].data(), stride);
}

}  // namespace spide
#endif
