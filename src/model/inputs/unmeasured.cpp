// Finds the samples and genes that were not measured.

#include "spide/model/unmeasured.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "model/inputs/cell_selection.hpp"
#include "spide/data/conditions.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// With 20,000 genes in each of 50 groups, chance costs a gene in one cohort of a thousand at most.
constexpr double least_chance = 1e-9;
/// The gamma shape of a gene's level between samples: a coefficient of variation of ½. Without it, a gene
/// that happens to be low in the two patients of a small group would count as unmeasured.
constexpr double level_shape = 4;

/// The samples of a condition or a stratum, and their cells.
struct Group {
    GroupKind kind;
    std::vector<std::uint32_t> samples = {};
    std::vector<std::uint32_t> cells = {};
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
    std::vector<std::vector<std::uint32_t>> cells(cohort.samples.size());
    for (std::uint32_t i = 0; i < cohort.cells.size(); ++i) cells[cohort.cells[i].sample].push_back(i);

    std::vector<Group> groups;
    for (auto& [key, samples] : members) {
        if (samples.size() + empty_samples.size() == cohort.samples.size()) continue;
        Group& group = groups.emplace_back(Group{key.first, std::move(samples)});
        for (const std::uint32_t i : group.samples)
            group.cells.insert(group.cells.end(), cells[i].begin(), cells[i].end());
    }
    return groups;
}

/// The genes of a tile that have no count in the given cells. Most tiles are done after a few hundred cells.
std::vector<std::size_t> absent_genes(const CountMatrix& counts, std::size_t tile,
                                      std::span<const std::uint32_t> cells) {
    constexpr std::size_t batch_size = 256;
    const std::size_t n_lanes = genes_in_tile(tile, counts.n_genes());
    std::vector<std::size_t> genes;
    const auto search = [&]<class Count>(const std::vector<Lanes<Count>>& rows) {
        Lanes<Count> seen{};
        for (std::size_t first = 0; first < cells.size(); first += batch_size) {
            for (const std::uint32_t cell :
                 cells.subspan(first, std::min(batch_size, cells.size() - first))) {
                const Lanes<Count> row = rows[cell];
                for (std::size_t lane = 0; lane < tile_width; ++lane) seen[lane] |= row[lane];
            }
            if (std::count(seen.begin(), seen.begin() + n_lanes, 0) == 0) return;
        }
        for (std::size_t lane = 0; lane < n_lanes; ++lane) {
            if (seen[lane] == 0) genes.push_back(tile * tile_width + lane);
        }
    };
    std::visit(search, counts.tile(tile));
    return genes;
}

/// For each type, the cells in which each gene of a tile has a count. Unlike a sum of counts, one odd cell
/// cannot make it large.
using Detections = std::vector<Lanes<std::uint32_t>>;

Detections detections_of(const Cohort& cohort, std::size_t tile) {
    Detections detections(cohort.types.size());
    const auto add = [&](const auto& rows) {
        for (std::size_t cell = 0; cell < rows.size(); ++cell) {
            const auto row = rows[cell];
            auto& sums = detections[cohort.cells[cell].type];
            for (std::size_t lane = 0; lane < tile_width; ++lane) sums[lane] += row[lane] > 0 ? 1U : 0U;
        }
    };
    std::visit(add, cohort.counts.tile(tile));
    return detections;
}

/// samples × types: each sample's share of all the counts in the cells of a type.
std::vector<std::vector<double>> depth_shares(const Cohort& cohort) {
    const std::vector<double> depths = cohort.counts.cell_totals(every_cell(cohort));
    std::vector shares(cohort.samples.size(), std::vector<double>(cohort.types.size()));
    std::vector<double> totals(cohort.types.size());
    for (std::size_t i = 0; const Cell& cell : cohort.cells) {
        shares[cell.sample][cell.type] += depths[i];
        totals[cell.type] += depths[i++];
    }
    for (std::vector<double>& of_sample : shares) {
        for (std::size_t type = 0; type < totals.size(); ++type)
            of_sample[type] /= std::max(totals[type], 1.0);
    }
    return shares;
}

/// Π (1 + μ/k)^−k over the samples. μ is what the sample would detect if its cells were like all others of
/// their type, so neither a shallow slide nor one that lacks a marker's type is suspect.
double chance_of_no_count(const Group& group, const std::vector<std::vector<double>>& shares,
                          const Detections& detections, std::size_t lane) {
    double log_chance = 0;
    for (const std::uint32_t sample : group.samples) {
        double expected = 0;
        for (std::size_t type = 0; type < detections.size(); ++type)
            expected += shares[sample][type] * detections[type][lane];
        log_chance -= level_shape * std::log1p(expected / level_shape);
    }
    return std::exp(log_chance);
}

std::vector<PanelGap> find_gaps(const Cohort& cohort, std::span<const Group> groups) {
    // tiles × groups
    std::vector absent(cohort.counts.n_tiles(), std::vector<std::vector<std::size_t>>(groups.size()));
    std::vector<Detections> detections(absent.size());
    parallel_for(absent.size(), [&](std::size_t tile) {
        for (std::size_t k = 0; k < groups.size(); ++k) {
            absent[tile][k] = absent_genes(cohort.counts, tile, groups[k].cells);
            if (!absent[tile][k].empty() && detections[tile].empty())
                detections[tile] = detections_of(cohort, tile);
        }
    });
    if (std::ranges::all_of(detections, &Detections::empty)) return {};

    const auto shares = depth_shares(cohort);
    std::vector<PanelGap> gaps;
    for (std::size_t k = 0; k < groups.size(); ++k) {
        PanelGap gap{groups[k].kind, groups[k].samples, {}};
        for (std::size_t tile = 0; tile < absent.size(); ++tile) {
            for (const std::size_t gene : absent[tile][k]) {
                if (chance_of_no_count(groups[k], shares, detections[tile], gene % tile_width) < least_chance)
                    gap.genes.push_back(gene);
            }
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
    Unmeasured unmeasured;
    std::vector<std::vector<std::uint32_t>> cells(cohort.types.size());
    for (std::uint32_t i = 0; i < cohort.cells.size(); ++i) cells[cohort.cells[i].type].push_back(i);
    for (const auto& of_type : cells) unmeasured.has_counts.push_back(samples_with_counts(cohort, of_type));
    for (std::uint32_t i = 0; i < cohort.samples.size(); ++i) {
        if (std::ranges::none_of(unmeasured.has_counts, [&](const auto& of_type) { return of_type[i]; }))
            unmeasured.samples.push_back(i);
    }
    unmeasured.gaps = find_gaps(cohort, groups_of(cohort, unmeasured.samples));
    return unmeasured;
}

}  // namespace spide
