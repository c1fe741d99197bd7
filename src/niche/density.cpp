#include "spide/niche/density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "spide/numerics/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "niche/density.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "niche/source.hpp"
#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// Adds each source's kernel at 16 positions to the sums of its type.
void add_kernels(std::span<const Source> sources, const Doubles& x, const Doubles& y, Doubles* sums) {
    const auto reach_squared = splat(kernel_reach * kernel_reach);
    for (const Source& source : sources) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto dx = load(x, lane) - splat(source.x);
            const auto dy = load(y, lane) - splat(source.y);
            const auto squared = hn::MulAdd(dx, dx, dy * dy);
            const auto kernel = hn::Exp(DoubleTag{}, splat(-0.5) * hn::Min(squared, reach_squared));
            add_to(hn::IfThenElseZero(squared <= reach_squared, kernel * splat(source.weight)),
                   sums[source.type], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_kernels);

namespace {

/// A sample is cut into bands of this height, in units of σ, each sorted by x. The sources within reach of
/// a few neighbouring cells are then one range in each of a few bands, however sparse the tissue is.
constexpr double band_height = 2;

double band_of(double y) {
    return std::floor(y / band_height);
}

std::pair<double, double> place_of(const Source& source) {
    return {band_of(source.y), source.x};
}

/// The share of a standard normal centred on `at` that lies in [0, extent]. A window with no extent has no
/// edge to correct for.
double share_inside(double at, double extent) {
    if (extent == 0) return 1;
    return (std::erf((extent - at) / std::numbers::sqrt2) + std::erf(at / std::numbers::sqrt2)) / 2;
}

/// Turns one sample's coordinates into units of σ from the corner of its window, weighs and sorts them.
void prepare(std::vector<Source>& sources, double sigma) {
    const auto [left, right] = std::ranges::minmax(sources, {}, &Source::x);
    const auto [bottom, top] = std::ranges::minmax(sources, {}, &Source::y);
    for (Source& source : sources) {
        source.x = (source.x - left.x) / sigma;
        source.y = (source.y - bottom.y) / sigma;
        source.weight = 0.5 / (share_inside(source.x, (right.x - left.x) / sigma) *
                               share_inside(source.y, (top.y - bottom.y) / sigma));
    }
    std::ranges::stable_sort(sources, {}, place_of);
}

/// Up to 16 neighbouring cells of one band, which share the lanes.
struct Group {
    std::span<const Source> sample;
    std::span<const Source> targets;
};

void add_groups(std::span<const Source> sample, std::vector<Group>& groups) {
    for (std::size_t begin = 0, end = 0; begin < sample.size(); begin = end) {
        const double band = band_of(sample[begin].y);
        while (end < std::min(sample.size(), begin + tile_width) && band_of(sample[end].y) == band) ++end;
        groups.push_back({sample, sample.subspan(begin, end - begin)});
    }
}

void sum_kernels(const Group& group, NicheDensities& densities) {
    const auto sample = group.sample;
    const auto targets = group.targets;
    const auto target = [&](std::size_t lane) { return targets[std::min(lane, targets.size() - 1)]; };
    const auto x = make_lanes<double>([&](std::size_t lane) { return target(lane).x; });
    const auto y = make_lanes<double>([&](std::size_t lane) { return target(lane).y; });

    std::vector<Doubles> sums(densities.n_types);
    constexpr int bands_in_reach = static_cast<int>(kernel_reach / band_height);
    for (int away = -bands_in_reach; away <= bands_in_reach; ++away) {
        const double band = band_of(y[0]) + away;
        const double gap = std::max(std::abs(away) - 1, 0) * band_height;
        const double reach = std::sqrt(kernel_reach * kernel_reach - gap * gap);
        const auto first = std::ranges::lower_bound(sample, std::pair{band, x.front() - reach}, {}, place_of);
        const auto last = std::ranges::upper_bound(sample, std::pair{band, x.back() + reach}, {}, place_of);
        HWY_DYNAMIC_DISPATCH(add_kernels)({first, last}, x, y, sums.data());
    }

    for (std::size_t lane = 0; lane < targets.size(); ++lane) {
        for (std::size_t type = 0; type < densities.n_types; ++type) {
            densities.values[targets[lane].cell * densities.n_types + type] = sums[type][lane];
        }
    }
}

}  // namespace

NicheDensities niche_densities(const Cohort& cohort, double sigma) {
    std::vector<std::vector<Source>> samples(cohort.samples.size());
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) {
        samples[cell.sample].push_back({.x = cell.x, .y = cell.y, .type = cell.type, .cell = i++});
    }
    parallel_for(samples.size(), [&](std::size_t sample) { prepare(samples[sample], sigma); });

    std::vector<Group> groups;
    for (const auto& sample : samples) add_groups(sample, groups);
    NicheDensities densities{cohort.types.size(),
                             std::vector<double>(cohort.cells.size() * cohort.types.size())};
    parallel_for(groups.size(), [&](std::size_t group) { sum_kernels(groups[group], densities); });
    return densities;
}

}  // namespace spide
#endif
