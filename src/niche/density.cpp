#include "spide/niche/density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <span>
#include <tuple>

#include "niche/gridded_sums.hpp"
#include "numerics/blocks.hpp"
#include "spide/niche/sections.hpp"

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

/// The same in single precision, where the positions count from (left, bottom). Every source counts, however
/// far.
void add_narrow_kernels(std::span<const Source> sources, double left, double bottom, const Floats& x,
                        const Floats& y, Floats* sums) {
    for (const Source& source : sources) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto dx = load(x, lane) - splat(static_cast<float>(source.x - left));
            const auto dy = load(y, lane) - splat(static_cast<float>(source.y - bottom));
            const auto kernel = exp(splat(-0.5F) * hn::Min(hn::MulAdd(dx, dx, dy * dy), splat(100.0F)));
            Floats& sum = sums[source.type];
            store(hn::MulAdd(kernel, splat(static_cast<float>(source.weight)), load(sum, lane)), sum, lane);
        }
    }
}

void take_log1p(std::span<Floats> sums) {
    for (Floats& sum : sums) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            store(log(load(sum, lane) + splat(1.0F)), sum, lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_kernels);
HWY_EXPORT(add_narrow_kernels);
HWY_EXPORT(take_log1p);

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

    /// Of each lane's cell, or of the last one.
    template <class T>
    [[nodiscard]] Lanes<T> positions(double Source::*axis, double origin = 0) const {
        return make_lanes<T>(
            [&](std::size_t lane) { return targets[std::min(lane, targets.size() - 1)].*axis - origin; });
    }
};

/// No group is over 100 σ wide, which keeps positions within it exact enough in single precision.
std::vector<Group> groups_of(std::span<const Source> section) {
    std::vector<Group> groups;
    for (std::size_t begin = 0, end = 0; begin < section.size(); begin = end) {
        const double band = band_of(section[begin].y);
        while (end < std::min(section.size(), begin + tile_width) && band_of(section[end].y) == band &&
               section[end].x - section[begin].x < 100)
            ++end;
        groups.push_back({section, section.subspan(begin, end - begin)});
    }
    return groups;
}

/// Calls `body(sources)` for each band, with all of its sources that can be within `reach` of the group.
template <class Body>
void for_sources_in_reach(const Group& group, double reach, const Body& body) {
    const auto bands_in_reach = static_cast<int>(std::ceil(reach / band_height));
    for (int away = -bands_in_reach; away <= bands_in_reach; ++away) {
        const double gap = std::max(std::abs(away) - 1, 0) * band_height;
        const double aside = std::sqrt(reach * reach - gap * gap);
        body(sources_in(group.section, band_of(group.targets.front().y) + away,
                        group.targets.front().x - aside, group.targets.back().x + aside));
    }
}

bool is_crowded(std::span<const Group> groups) {
    const std::size_t n_cells = groups.front().section.size();
    if (n_cells <= most_sources_per_cell) return false;
    std::size_t n_pairs = 0;
    for (const Group& group : groups) {
        for_sources_in_reach(group, kernel_reach,
                             [&](auto sources) { n_pairs += sources.size() * group.targets.size(); });
    }
    return n_pairs > most_sources_per_cell * n_cells;
}

/// How niche_densities sums.
struct ExactSums {
    using Value = double;

    static void sum(const Group& group, std::span<Doubles> sums) {
        const auto x = group.positions<double>(&Source::x);
        const auto y = group.positions<double>(&Source::y);
        for_sources_in_reach(group, kernel_reach, [&](auto sources) {
            HWY_DYNAMIC_DISPATCH(add_kernels)(sources, x, y, sums.data());
        });
    }
    static double from_grid(double sum) { return sum; }
};

/// How narrow_log_densities does.
struct NarrowLogSums {
    using Value = float;

    static void sum(const Group& group, std::span<Floats> sums) {
        // The kernel is 10⁻⁸ there.
        constexpr double reach = 6;
        const Source& origin = group.targets.front();
        const auto x = group.positions<float>(&Source::x, origin.x);
        const auto y = group.positions<float>(&Source::y, origin.y);
        for_sources_in_reach(group, reach, [&](auto sources) {
            HWY_DYNAMIC_DISPATCH(add_narrow_kernels)(sources, origin.x, origin.y, x, y, sums.data());
        });
        HWY_DYNAMIC_DISPATCH(take_log1p)(sums);
    }
    static float from_grid(double sum) { return static_cast<float>(std::log1p(sum)); }
};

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

/// cells × types
template <class Sums>
std::vector<typename Sums::Value> sums_of_kernels(const Cohort& cohort, double sigma) {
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
    const std::size_t n_types = cohort.types.size();
    std::vector<typename Sums::Value> values(cohort.cells.size() * n_types);
    for_blocks(groups.size(), 8, [&](std::size_t begin, std::size_t end) {
        std::vector<Lanes<typename Sums::Value>> sums;
        for (const Group& group : std::span{groups}.subspan(begin, end - begin)) {
            sums.assign(n_types, {});
            Sums::sum(group, sums);
            for (std::size_t lane = 0; lane < group.targets.size(); ++lane) {
                for (std::size_t type = 0; type < n_types; ++type)
                    values[group.targets[lane].cell * n_types + type] = sums[type][lane];
            }
        }
    });
    parallel_for(patches.size(), [&](std::size_t patch) {
        sum_on_grid(patches[patch], n_types, [&](std::size_t cell, std::size_t type, double sum) {
            values[cell * n_types + type] = Sums::from_grid(sum);
        });
    });
    for (std::size_t i = 0; i < sources.size(); ++i) {
        for (std::size_t j = 0; j < sources[i].size() && originals[i] != i; ++j) {
            std::copy_n(&values[sources[originals[i]][j].cell * n_types], n_types,
                        &values[sources[i][j].cell * n_types]);
        }
    }
    return values;
}

}  // namespace

NicheDensities niche_densities(const Cohort& cohort, double sigma) {
    NicheDensities densities{cohort.types.size(), sums_of_kernels<ExactSums>(cohort, sigma)};
    if (cohort.density_donors.empty()) return densities;
    return rows_of(densities, cohort.density_donors);
}

std::shared_ptr<const LogDensities> narrow_log_densities(const Cohort& cohort, double sigma) {
    for (const auto& known : cohort.known_densities) {
        if (known->sigma == sigma) return known;
    }
    return std::make_shared<const LogDensities>(
        LogDensities{sigma, sums_of_kernels<NarrowLogSums>(cohort, sigma)});
}

}  // namespace spide
#endif
