// Keeps what was not measured out of a fit.

#include "model/inputs/measured_fit.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "spide/data/count_shelf.hpp"
#include "spide/error.hpp"
#include "spide/model/unmeasured.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

/// Some of a list's entries.
struct Subset {
    std::vector<std::uint32_t> kept;    ///< Their old places.
    std::vector<std::uint32_t> places;  ///< For each old place that is kept, the new one.

    template <class IsKept>
    Subset(std::size_t n, const IsKept& is_kept) : places(n) {
        for (std::uint32_t i = 0; i < n; ++i) {
            places[i] = static_cast<std::uint32_t>(kept.size());
            if (is_kept(i)) kept.push_back(i);
        }
    }

    template <class Entry>
    [[nodiscard]] std::vector<Entry> of(const std::vector<Entry>& entries) const {
        std::vector<Entry> some;
        some.reserve(kept.size());
        for (const std::uint32_t i : kept) some.push_back(entries[i]);
        return some;
    }
};

Subset measured_samples(const Cohort& cohort, const Unmeasured& unmeasured) {
    return {cohort.samples.size(),
            [&](std::uint32_t i) { return !std::ranges::binary_search(unmeasured.samples, i); }};
}

void check_conditions_remain(const Cohort& cohort, const std::vector<Sample>& remaining) {
    for (const bool responder : {false, true}) {
        if (std::ranges::count(remaining, responder, &Sample::responder) > 0 ||
            std::ranges::count(cohort.samples, responder, &Sample::responder) == 0) {
            continue;
        }
        throw InputError(fmt::format(
            "no gene has a count in any {:?} sample, so the conditions cannot be compared. Check that the "
            "matrix holds the raw counts of all samples.",
            responder ? cohort.tested_condition : cohort.reference_condition));
    }
}

CountMatrix measured_counts(const CountMatrix& counts, std::span<const std::uint32_t> cells,
                            std::span<const std::size_t> unmeasured_genes) {
    std::vector masks(counts.n_tiles(), Lanes<std::uint32_t>::all(~0U));
    for (const std::size_t gene : unmeasured_genes) masks[gene / tile_width][gene % tile_width] = 0;
    CountMatrix measured(counts.n_genes(), cells.size());
    parallel_for(counts.n_tiles(), [&](std::size_t tile) {
        std::vector<Lanes<std::uint32_t>> kept(cells.size());
        const auto gather = [&](const auto& rows) {
            for (std::size_t i = 0; i < cells.size(); ++i) {
                kept[i] = make_lanes<std::uint32_t>(
                    [&](std::size_t lane) { return rows[cells[i]][lane] & masks[tile][lane]; });
            }
        };
        std::visit(gather, counts.tile(tile));
        measured.set_cells(tile, 0, kept);
    });
    return measured;
}

/// Whole samples are left out, so the others' densities stand.
std::shared_ptr<const LogDensities> densities_of(const Subset& cells, const LogDensities& all) {
    const std::size_t n_types = all.values.size() / cells.places.size();
    LogDensities some{all.sigma, {}};
    some.values.reserve(cells.kept.size() * n_types);
    for (const std::uint32_t cell : cells.kept)
        std::copy_n(&all.values[cell * n_types], n_types, std::back_inserter(some.values));
    return std::make_shared<const LogDensities>(std::move(some));
}

/// Gives the samples that were left out their places again, in rows that have an entry for each sample.
template <class Entry>
void restore_samples(const Subset& samples, std::vector<Entry>& rows) {
    if (rows.empty() || samples.kept.size() == samples.places.size()) return;
    const std::size_t n_kept = samples.kept.size();
    std::vector<Entry> all(rows.size() / n_kept * samples.places.size());
    for (std::size_t i = 0; i < rows.size(); ++i)
        all[i / n_kept * samples.places.size() + samples.kept[i % n_kept]] = rows[i];
    rows = std::move(all);
}

/// The estimators that work patient by patient find this themselves; the mixed models would fit the zeros.
void drop_one_sided_types(const Cohort& cohort, const Unmeasured& unmeasured, Fit& fit) {
    for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
        std::array<bool, 2> has_counts{};
        for (std::size_t i = 0; const bool own : unmeasured.has_counts[fit.pairs[pair].index])
            has_counts[cohort.samples[i++].responder ? 1 : 0] |= own;
        if (has_counts[0] && has_counts[1]) continue;
        for (BandwidthFit& bandwidth : fit.bandwidths) {
            for (std::size_t row = pair; row < bandwidth.triplets.size(); row += fit.pairs.size()) {
                if (bandwidth.triplets[row].status == TripletStatus::ok)
                    bandwidth.triplets[row] = TripletEstimate::untested(TripletStatus::too_few_samples);
            }
        }
    }
}

}  // namespace

std::optional<Cohort> measured_part(const Cohort& cohort, const Unmeasured& unmeasured) {
    if (unmeasured.samples.empty() && unmeasured.gaps.empty()) return std::nullopt;
    const Subset samples = measured_samples(cohort, unmeasured);
    check_conditions_remain(cohort, samples.of(cohort.samples));
    const Subset cells(cohort.cells.size(), [&](std::uint32_t i) {
        return !std::ranges::binary_search(unmeasured.samples, cohort.cells[i].sample);
    });

    Cohort part{cohort.shelf ? cohort.counts : measured_counts(cohort.counts, cells.kept, unmeasured.genes()),
                cohort.genes,
                cells.of(cohort.cells),
                samples.of(cohort.samples),
                cohort.types,
                cohort.reference_condition,
                cohort.tested_condition};
    for (Cell& cell : part.cells) cell.sample = samples.places[cell.sample];
    if (!cohort.density_donors.empty()) part.density_donors = cells.of(cohort.density_donors);
    for (std::uint32_t& donor : part.density_donors) donor = cells.places[donor];
    for (const SampleColumn& column : cohort.sample_columns) {
        const auto add = [&](const auto& all) {
            part.sample_columns.push_back({column.name, samples.of(all), column.levels});
        };
        std::visit(add, column.values);
    }
    part.gene_sets = cohort.gene_sets;
    if (cohort.shelf) part.shelf = part_of_shelf(*cohort.shelf, part, cells.kept, unmeasured.genes());
    for (const auto& known : cohort.known_densities)
        part.known_densities.push_back(unmeasured.samples.empty() ? known : densities_of(cells, *known));
    return part;
}

Fit fit_measured(decltype(Method::fit) estimator, const Cohort& cohort, const FitOptions& options,
                 Seed seed) {
    const Unmeasured unmeasured = find_unmeasured(cohort);
    const std::optional<Cohort> part = measured_part(cohort, unmeasured);
    Fit fit = estimator(part ? *part : cohort, options, seed);
    const Subset samples = measured_samples(cohort, unmeasured);
    restore_samples(samples, fit.patient_slopes.values);
    restore_samples(samples, fit.patient_slopes.shares);
    if (fit.comparison.kind == Comparison::Kind::groups) drop_one_sided_types(cohort, unmeasured, fit);
    return fit;
}

}  // namespace spide
