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

/// Fills the last vector with +∞, which ranks above every value, so that loops need no remainder.
void pad(float* values, std::size_t n) {
    hn::StoreU(splat(infinity), FloatTag{}, values + n);
}

/// Copies the values in [low, high] to `kept`, which may be `values` itself.
std::size_t keep_between(const float* values, std::size_t n, float low, float high, float* kept) {
    std::size_t n_kept = 0;
    for (std::size_t i = 0; i < n; i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, values + i);
        const auto inside = hn::And(x >= splat(low), x <= splat(high));
        hn::StoreU(compress(x, inside), FloatTag{}, kept + n_kept);
        n_kept += hn::CountTrue(FloatTag{}, inside);
    }
    pad(kept, n_kept);
    return n_kept;
}

std::size_t count_below(const float* values, std::size_t n, float bound) {
    std::size_t count = 0;
    for (std::size_t i = 0; i < n; i += float_step) {
        count += hn::CountTrue(FloatTag{}, hn::LoadU(FloatTag{}, values + i) < splat(bound));
    }
    return count;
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
float select(const float* values, std::size_t n, std::size_t rank, float* kept) {
    constexpr float largest = std::numeric_limits<float>::max();
    constexpr std::size_t margin = 2;
    while (n > tile_width) {
        const auto sample = sorted(
            make_lanes<float>([&](std::size_t i) { return values[(2 * i + 1) * n / (2 * tile_width)]; }));
        const std::size_t place = rank * tile_width / n;
        float low = sample[std::max(place, margin) - margin];
        float high = sample[std::min(place + margin, tile_width - 1)];
        std::size_t n_before = count_below(values, n, low);
        const std::size_t n_through = count_below(values, n, std::nextafter(high, infinity));
        if (rank < n_before) {
            high = std::nextafter(low, -infinity);
            low = -largest;
            n_before = 0;
        } else if (rank >= n_through) {
            low = std::nextafter(high, infinity);
            high = largest;
            n_before = n_through;
        } else if (n_through - n_before == n || low == high) {
            // Ties: the bracket would not shrink unless its lowest value is set aside.
            const float above = std::nextafter(low, infinity);
            n_before = count_below(values, n, above);
            if (rank < n_before) return low;
            low = above;
        }
        n = keep_between(values, n, low, high, kept);
        rank -= n_before;
        values = kept;
    }
    return sorted(make_lanes<float>([&](std::size_t i) { return i < n ? values[i] : infinity; }))[rank];
}

float median(const float* values, std::size_t n, float* kept) {
    const float upper = select(values, n, n / 2, kept);
    if (n % 2 == 1) return upper;
    auto lower = splat(-infinity);
    std::size_t n_below = 0;
    for (std::size_t i = 0; i < n; i += float_step) {
        const auto x = hn::LoadU(FloatTag{}, values + i);
        const auto below = x < splat(upper);
        lower = hn::IfThenElse(below, hn::Max(lower, x), lower);
        n_below += hn::CountTrue(FloatTag{}, below);
    }
    return n_below < n / 2 ? upper : (hn::GetLane(hn::MaxOfLanes(FloatTag{}, lower)) + upper) / 2;
}

}  // namespace

RobustSpread spread(float* values, std::size_t n, float* kept) {
    pad(values, n);
    const float centre = median(values, n, kept);
    for (std::size_t i = 0; i < n; i += float_step) {
        hn::StoreU(hn::Abs(hn::LoadU(FloatTag{}, values + i) - splat(centre)), FloatTag{}, values + i);
    }
    return {centre, 1.4826F * median(values, n, kept)};
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(spread);

RobustSpread MedianFinder::spread(std::span<const float> values) {
    const std::size_t padded = (tiles_for(values.size()) + 1) * tile_width;
    scratch_.resize(2 * padded);
    std::ranges::copy(values, scratch_.begin());
    return HWY_DYNAMIC_DISPATCH(spread)(scratch_.data(), values.size(), scratch_.data() + padded);
}

}  // namespace spide
#endif
