#include "spide/niche/density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <span>
#include <tuple>

#include "niche/gridded_sums.hpp"
#include "spide/niche/sections.hpp"
#include "spide/numerics/parallel.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "niche/density.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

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

/// Where a section's cells have more sources than this to look at, on average, its sums are taken on a grid.
/// That would be quicker from about 1,000 on, but the plain sum is the definition, and is kept while it is
/// cheap.
constexpr std::size_t most_sources_per_cell = 10'000;

/// The share of a standard normal centred on `at` that lies in [0, extent]. A window with no extent has no
/// edge to correct for.
double share_inside(double at, double extent) {
    if (extent == 0) return 1;
    return (std::erf((extent - at) / std::numbers::sqrt2) + std::erf(at / std::numbers::sqrt2)) / 2;
}

/// A section's cells, weighed and sorted.
std::vector<Source> sources_of(std::span<const Cell> cells, const TissueSection& section, double sigma) {
    std::vector<Source> sources;
    sources.reserve(section.cells.size());
    for (const std::uint32_t i : section.cells) {
        const double x = (cells[i].x - section.left) / sigma;
        const double y = (cells[i].y - section.bottom) / sigma;
        const double inside =
            share_inside(x, section.width() / sigma) * share_inside(y, section.height() / sigma);
        sources.push_back({x, y, 0.5 / inside, cells[i].type, i});
    }
    std::ranges::stable_sort(sources, {}, place_of);
    return sources;
}

/// Up to 16 neighbouring cells of one band, which share the lanes.
struct Group {
    std::span<const Source> section;
    std::span<const Source> targets;
};

std::vector<Group> groups_of(std::span<const Source> section) {
    std::vector<Group> groups;
    for (std::size_t begin = 0, end = 0; begin < section.size(); begin = end) {
        const double band = band_of(section[begin].y);
        while (end < std::min(section.size(), begin + tile_width) && band_of(section[end].y) == band) ++end;
        groups.push_back({section, section.subspan(begin, end - begin)});
    }
    return groups;
}

/// Calls `body(sources)` for each band, with all of its sources that can be in reach of the group.
template <class Body>
void for_sources_in_reach(const Group& group, const Body& body) {
    constexpr int bands_in_reach = static_cast<int>(kernel_reach / band_height);
    for (int away = -bands_in_reach; away <= bands_in_reach; ++away) {
        const double gap = std::max(std::abs(away) - 1, 0) * band_height;
        const double reach = std::sqrt(kernel_reach * kernel_reach - gap * gap);
        body(sources_in(group.section, band_of(group.targets.front().y) + away,
                        group.targets.front().x - reach, group.targets.back().x + reach));
    }
}

bool is_crowded(std::span<const Group> groups) {
    const std::size_t n_cells = groups.front().section.size();
    if (n_cells <= most_sources_per_cell) return false;
    std::size_t n_pairs = 0;
    for (const Group& group : groups) {
        for_sources_in_reach(group, [&](auto sources) { n_pairs += sources.size() * group.targets.size(); });
    }
    return n_pairs > most_sources_per_cell * n_cells;
}

void sum_kernels(const Group& group, NicheDensities& densities) {
    const auto targets = group.targets;
    const auto target = [&](std::size_t lane) { return targets[std::min(lane, targets.size() - 1)]; };
    const auto x = make_lanes<double>([&](std::size_t lane) { return target(lane).x; });
    const auto y = make_lanes<double>([&](std::size_t lane) { return target(lane).y; });

    std::vector<Doubles> sums(densities.n_types);
    for_sources_in_reach(group, [&](auto sources) {
        HWY_DYNAMIC_DISPATCH(add_kernels)(sources, x, y, sums.data());
    });

    for (std::size_t lane = 0; lane < targets.size(); ++lane) {
        for (std::size_t type = 0; type < densities.n_types; ++type) {
            densities.values[targets[lane].cell * densities.n_types + type] = sums[type][lane];
        }
    }
}

/// For each section, the first that has the same cells: itself, unless it is a copy, as in a cohort from a
/// pilot.
std::vector<std::size_t> originals_of(std::span<const std::vector<Source>> sections) {
    const auto fields = [](const Source& source) {
        return std::tie(source.x, source.y, source.weight, source.type);
    };
    const auto precedes = [&](std::size_t a, std::size_t b) {
        return std::ranges::lexicographical_compare(sections[a], sections[b], {}, fields, fields);
    };
    std::set<std::size_t, decltype(precedes)> distinct(precedes);
    std::vector<std::size_t> originals(sections.size());
    for (std::size_t i = 0; i < sections.size(); ++i) originals[i] = *distinct.insert(i).first;
    return originals;
}

NicheDensities rows_of(const NicheDensities& densities, std::span<const std::uint32_t> cells) {
    NicheDensities rows{densities.n_types, {}};
    rows.values.reserve(cells.size() * rows.n_types);
    for (const std::uint32_t cell : cells) {
        const auto row = std::span{densities.values}.subspan(cell * rows.n_types, rows.n_types);
        rows.values.insert(rows.values.end(), row.begin(), row.end());
    }
    return rows;
}

}  // namespace

NicheDensities niche_densities(const Cohort& cohort, double sigma) {
    const auto sections = tissue_sections(cohort.cells);
    std::vector<std::vector<Source>> sources(sections.size());
    parallel_for(sections.size(), [&](std::size_t section) {
        sources[section] = sources_of(cohort.cells, sections[section], sigma);
    });

    std::vector<Group> groups;
    std::vector<Patch> patches;
    const std::vector<std::size_t> originals = originals_of(sources);
    for (std::size_t i = 0; i < sources.size(); ++i) {
        if (originals[i] != i) continue;
        const auto& section = sources[i];
        if (const auto own = groups_of(section); is_crowded(own)) {
            add_patches(section, patches);
        } else {
            groups.insert(groups.end(), own.begin(), own.end());
        }
    }
    NicheDensities densities{cohort.types.size(),
                             std::vector<double>(cohort.cells.size() * cohort.types.size())};
    parallel_for(groups.size(), [&](std::size_t group) { sum_kernels(groups[group], densities); });
    parallel_for(patches.size(), [&](std::size_t patch) { sum_on_grid(patches[patch], densities); });
    for (std::size_t i = 0; i < sources.size(); ++i) {
        for (std::size_t j = 0; j < sources[i].size() && originals[i] != i; ++j) {
            std::copy_n(&densities.values[sources[originals[i]][j].cell * densities.n_types],
                        densities.n_types, &densities.values[sources[i][j].cell * densities.n_types]);
        }
    }
    if (cohort.density_donors.empty()) return densities;
    return rows_of(densities, cohort.density_donors);
}

}  // namespace spide
#endif
