#include "model/mixed/columns.hpp"

#include <algorithm>

namespace spide {
namespace {

std::vector<DesignColumn> fixed_columns(const Cohort& cohort, const TypeSelection& types, DesignKind kind) {
    std::vector<DesignColumn> columns;
    for (std::uint32_t type = 0; type < cohort.types.size(); ++type) columns.push_back({.type = type});
    for (const auto niche : types.niche) columns.push_back({.niche = niche});
    for (const auto [index, niche] : types.pairs) {
        if (index != 0) columns.push_back({index, niche});
    }
    if (kind == DesignKind::niche_only) {
        columns.push_back({.response = true});
    } else {
        for (std::uint32_t type = 0; type < cohort.types.size(); ++type) {
            columns.push_back({.type = type, .response = true});
        }
    }
    for (const auto [index, niche] : types.pairs) columns.push_back({index, niche, true});
    return columns;
}

std::vector<DesignColumn> independent(const Design& design, const Populations& populations) {
    // Far above the rounding error of the moments, and far below what could be estimated.
    constexpr double tolerance = 1e-9;
    auto gram =
        design.information(shared_products(populations, std::vector<double>(populations.n_rows(), 1)), {});
    gram.factor(tolerance);
    std::vector<DesignColumn> kept;
    for (std::size_t j = 0; j < design.n_columns(); ++j) {
        if (!gram.dependent(j, 0)) kept.push_back(design.columns()[j]);
    }
    return kept;
}

void add_random(RandomGroup group, const Cohort& cohort, const Populations& populations,
                const TypeSelection& types, std::vector<DesignColumn>& columns) {
    if (group == RandomGroup::population_intercept) {
        for (const Population& population : populations.all()) {
            columns.push_back({.type = population.type, .sample = population.sample, .group = group});
        }
        return;
    }
    for (std::uint32_t sample = 0; sample < cohort.samples.size(); ++sample) {
        if (group == RandomGroup::sample_intercept) {
            columns.push_back({.sample = sample, .group = group});
            continue;
        }
        for (const auto [index, niche] : types.pairs) {
            if (index != 0) columns.push_back({index, niche, false, sample, group});
        }
    }
}

}  // namespace

std::vector<DesignColumn> spide_columns(const Cohort& cohort, const Populations& populations,
                                        const TypeSelection& types, DesignKind kind,
                                        std::span<const RandomGroup> groups) {
    std::vector<DesignColumn> columns;
    for (const RandomGroup group : groups) add_random(group, cohort, populations, types, columns);
    std::ranges::stable_sort(columns, {}, &DesignColumn::sample);

    const auto fixed =
        independent({fixed_columns(cohort, types, kind), populations, cohort.samples, Elimination::in_order},
                    populations);
    columns.insert(columns.end(), fixed.begin(), fixed.end());
    return columns;
}

}  // namespace spide
