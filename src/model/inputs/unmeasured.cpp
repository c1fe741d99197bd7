// Finds the samples and genes that were not measured.

#include "spide/model/unmeasured.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "spide/data/conditions.hpp"
#include "spide/data/count_summary.hpp"

namespace spide {
namespace {

/// With 20,000 genes in each of 50 groups, chance costs a gene in one cohort of a thousand at most.
constexpr double least_chance = 1e-9;
/// The gamma shape of a gene's level between samples: a coefficient of variation of ½. Without it, a gene
/// that happens to be low in the two patients of a small group would count as unmeasured.
constexpr double level_shape = 4;

/// The samples of a condition or a stratum.
struct Group {
    GroupKind kind;
    std::vector<std::uint32_t> samples = {};
};

std::vector<Group> groups_of(const Cohort& cohort, std::span<const std::uint32_t> empty_samples) {
    std::map<std::pair<GroupKind, std::uint32_t>, std::vector<std::uint32_t>> members;
    for (std::uint32_t place = 0; const ConditionGroup& condition : condition_groups(cohort)) {
        for (const std::uint32_t i : condition.samples) {
            if (!std::ranges::binary_search(empty_samples, i))
                members[{GroupKind::condition, place}].push_back(i);
        }
        ++place;
    }
    for (std::uint32_t i = 0; i < cohort.samples.size(); ++i) {
        if (!std::ranges::binary_search(empty_samples, i))
            members[{GroupKind::stratum, cohort.samples[i].stratum}].push_back(i);
    }
    std::vector<Group> groups;
    for (auto& [key, samples] : members) {
        if (samples.size() + empty_samples.size() < cohort.samples.size())
            groups.push_back({key.first, std::move(samples)});
    }
    return groups;
}

/// samples × types: each sample's share of all the counts in the cells of a type.
std::vector<std::vector<double>> depth_shares(const CountSummary& summary) {
    std::vector<double> totals(summary.totals.size());
    for (const std::vector<std::uint64_t>& depths : summary.depths) {
        for (std::size_t type = 0; type < totals.size(); ++type)
            totals[type] += static_cast<double>(depths[type]);
    }
    std::vector<std::vector<double>> shares;
    for (const std::vector<std::uint64_t>& depths : summary.depths) {
        std::vector<double>& of_sample = shares.emplace_back();
        for (std::size_t type = 0; type < totals.size(); ++type)
            of_sample.push_back(static_cast<double>(depths[type]) / std::max(totals[type], 1.0));
    }
    return shares;
}

/// Π (1 + μ/k)^−k over the samples. μ is what the sample would detect if its cells were like all others of
/// their type, so neither a shallow slide nor one that lacks a marker's type is suspect.
double chance_of_no_count(const Group& group, const std::vector<std::vector<double>>& shares,
                          const CountSummary& summary, std::size_t gene) {
    double log_chance = 0;
    for (const std::uint32_t sample : group.samples) {
        double expected = 0;
        for (std::size_t type = 0; type < summary.detections.size(); ++type)
            expected += shares[sample][type] * summary.detections[type][gene];
        log_chance -= level_shape * std::log1p(expected / level_shape);
    }
    return std::exp(log_chance);
}

std::vector<PanelGap> find_gaps(const CountSummary& summary, std::span<const Group> groups) {
    const auto shares = depth_shares(summary);
    std::vector<PanelGap> gaps;
    for (const Group& group : groups) {
        PanelGap gap{group.kind, group.samples, {}};
        for (std::size_t gene = 0; gene < summary.totals[0].size(); ++gene) {
            const auto has_count = [&](std::uint32_t sample) { return summary.is_seen[sample][gene] != 0; };
            if (std::ranges::none_of(group.samples, has_count) &&
                chance_of_no_count(group, shares, summary, gene) < least_chance)
                gap.genes.push_back(gene);
        }
        if (!gap.genes.empty()) gaps.push_back(std::move(gap));
    }
    return gaps;
}

}  // namespace

std::vector<std::size_t> Unmeasured::genes() const {
    std::set<std::size_t> all;
    for (const PanelGap& gap : gaps) all.insert(gap.genes.begin(), gap.genes.end());
    return {all.begin(), all.end()};
}

Unmeasured find_unmeasured(const Cohort& cohort) {
    const CountSummary summary = summarise_counts(cohort);
    Unmeasured unmeasured;
    for (std::size_t type = 0; type < cohort.types.size(); ++type) {
        std::vector<bool>& of_type = unmeasured.has_counts.emplace_back();
        for (const std::vector<std::uint64_t>& depths : summary.depths) of_type.push_back(depths[type] > 0);
    }
    for (std::uint32_t i = 0; i < cohort.samples.size(); ++i) {
        if (std::ranges::none_of(unmeasured.has_counts, [&](const auto& of_type) { return of_type[i]; }))
            unmeasured.samples.push_back(i);
    }
    unmeasured.gaps = find_gaps(summary, groups_of(cohort, unmeasured.samples));
    return unmeasured;
}

}  // namespace spide
