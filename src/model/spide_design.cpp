#include "model/spide_design.hpp"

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

std::vector<DesignColumn> independent(const Design& design, const Strata& strata) {
    // Far above the rounding error of the moments, and far below what could be estimated.
    constexpr double tolerance = 1e-9;
    auto gram = design.information(shared_products(strata, std::vector<double>(strata.n_rows(), 1)), {});
    gram.factor(tolerance);
    std::vector<DesignColumn> kept;
    for (std::size_t j = 0; j < design.n_columns(); ++j) {
        if (!gram.dependent(j, 0)) kept.push_back(design.columns()[j]);
    }
    return kept;
}

void add_random(RandomGroup group, const Cohort& cohort, const Strata& strata, const TypeSelection& types,
                std::vector<DesignColumn>& columns) {
    if (group == RandomGroup::stratum_intercept) {
        for (const Stratum& stratum : strata.strata()) {
            columns.push_back({.type = stratum.type, .sample = stratum.sample, .group = group});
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

std::vector<DesignColumn> spide_columns(const Cohort& cohort, const Strata& strata,
                                        const TypeSelection& types, DesignKind kind,
                                        std::span<const RandomGroup> groups) {
    std::vector<DesignColumn> columns;
    for (const RandomGroup group : groups) add_random(group, cohort, strata, types, columns);
    std::ranges::stable_sort(columns, {}, &DesignColumn::sample);

    const auto fixed = independent(
        {fixed_columns(cohort, types, kind), strata, cohort.samples, Elimination::in_order}, strata);
    columns.insert(columns.end(), fixed.begin(), fixed.end());
    return columns;
}

}  // namespace spide
