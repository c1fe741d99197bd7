#include "model/slopes/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "model/slopes/between_patients.hpp"
#include "spide/error.hpp"
#include "spide/model/testing.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

constexpr std::size_t fewest_patients = 6;
/// A gene is tested if one cell in this many has a count.
constexpr std::size_t cells_per_detection = 10;
/// In units of σ.
constexpr double square_side = 3;

enum OwnColumns : std::size_t { n_patients_column, heterogeneity_column };

/// What all index types share.
struct Inputs {
    const Cohort& cohort;
    double sigma;
    NicheDensities z;
    std::vector<std::uint32_t> cells;
    std::vector<double> libraries;  ///< Of all the cohort's cells; empty if depth is left out.
};

Inputs prepare(const Cohort& cohort, const FitOptions& options) {
    Inputs inputs{cohort,
                  options.sigma[0],
                  log_densities(cohort, options.sigma[0]),

                  every_cell(cohort),
                  {}};
    if (options.depth == Depth::library) {
        inputs.libraries = cohort.counts.cell_totals(inputs.cells);
        std::erase_if(inputs.cells, [&](std::uint32_t cell) { return inputs.libraries[cell] == 0; });
    }
    return inputs;
}

struct GeneCounts {
    Lanes<std::uint32_t> detected{};  ///< Cells with a count.
    Lanes<std::uint64_t> totals{};
};

std::vector<GeneCounts> count_genes(const CountMatrix& counts, std::span<const std::uint32_t> cells) {
    std::vector<GeneCounts> tiles(counts.n_tiles());
    parallel_for(tiles.size(), [&](std::size_t tile) {
        const auto count = [&](const auto& rows) {
            GeneCounts sums;
            for (const std::uint32_t cell : cells) {
                const auto row = rows[cell];
                for (std::size_t lane = 0; lane < tile_width; ++lane) {
                    sums.detected[lane] += row[lane] > 0 ? 1 : 0;
                    sums.totals[lane] += row[lane];
                }
            }
            return sums;
        };
        tiles[tile] = std::visit(count, counts.tile(tile));
    });
    return tiles;
}

/// The types other than the cells' own whose density varies among them.
std::vector<std::uint32_t> varying_niches(const Inputs& inputs, std::span<const std::uint32_t> cells) {
    std::vector<std::uint32_t> niches;
    for (std::uint32_t type = 0; type < inputs.z.n_types; ++type) {
        const auto differs = [&](std::uint32_t cell) {
            return inputs.z.at(cell, type) != inputs.z.at(cells[0], type);
        };
        if (type != inputs.cohort.cells[cells[0]].type && std::ranges::any_of(cells, differs))
            niches.push_back(type);
    }
    return niches;
}

/// The niches' z, then the centred log library size if there is one.
NicheDensities covariates_of(const Inputs& inputs, std::span<const std::uint32_t> cells,
                             std::span<const std::uint32_t> niches) {
    const std::size_t n = niches.size() + (inputs.libraries.empty() ? 0 : 1);
    NicheDensities covariates{n, std::vector<double>(inputs.cohort.cells.size() * n)};
    for (const std::uint32_t cell : cells) {
        for (std::size_t k = 0; k < niches.size(); ++k)
            covariates.values[cell * n + k] = inputs.z.at(cell, niches[k]);
    }
    if (inputs.libraries.empty()) return covariates;
    double sum = 0;
    for (const std::uint32_t cell : cells) sum += std::log(inputs.libraries[cell]);
    for (const std::uint32_t cell : cells)
        covariates.values[cell * n + n - 1] =
            std::log(inputs.libraries[cell]) - sum / static_cast<double>(cells.size());
    return covariates;
}

std::vector<TripletEstimate>& pooled_of(Fit& fit) {
    return fit.further[0].bandwidths[0].triplets;
}

void mark_untested(Fit& fit, std::size_t gene, std::uint32_t index, TripletStatus why) {
    for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
        const std::size_t i = gene * fit.pairs.size() + pair;
        if (fit.pairs[pair].index == index)
            fit.bandwidths[0].triplets[i] = pooled_of(fit)[i] = TripletEstimate::untested(why);
    }
}

void report_patients(const OneStepSlopes& slopes, std::size_t niche, std::size_t gene,
                     std::span<SampleSlope> samples) {
    const NicheSlopes& own = slopes.niches[niche];
    for (std::size_t i = gene * slopes.patients.size(); const Patient& patient : slopes.patients) {
        samples[patient.sample] = {own.slopes[i], std::sqrt(own.variances[i])};
        ++i;
    }
}

void fit_index(const Inputs& inputs, std::uint32_t index, Fit& fit) {
    const Cohort& cohort = inputs.cohort;
    const auto cells = index_cells(cohort, inputs.cells, index, slopes_min_cells);
    std::set<std::uint32_t> patients;
    for (const std::uint32_t cell : cells) patients.insert(cohort.cells[cell].sample);
    if (patients.size() < fewest_patients) {
        for (std::size_t g = 0; g < fit.n_genes; ++g)
            mark_untested(fit, g, index, TripletStatus::too_few_samples);
        return;
    }

    std::vector<std::size_t> genes;
    std::vector<double> abundances;
    const auto counts = count_genes(cohort.counts, cells);
    for (std::size_t g = 0; g < fit.n_genes; ++g) {
        const std::size_t detected = counts[g / tile_width].detected[g % tile_width];
        if (detected * cells_per_detection < cells.size()) {
            mark_untested(fit, g, index,
                          detected == 0 ? TripletStatus::no_counts : TripletStatus::too_sparse);
            continue;
        }
        genes.push_back(g);
        const auto total = static_cast<double>(counts[g / tile_width].totals[g % tile_width]);
        abundances.push_back(std::log(total / static_cast<double>(cells.size()) + 1e-3));
    }
    const auto niches = varying_niches(inputs, cells);
    if (genes.empty() || niches.empty()) return;

    // Few genes pass, so they are packed into tiles of their own.
    const Cohort kept{cohort.counts.select_genes(genes), {}, cohort.cells, cohort.samples, cohort.types};
    const OneStepSlopes slopes = one_step_slopes(kept, covariates_of(inputs, cells, niches), niches.size(),
                                                 cells, square_side * inputs.sigma);
    const auto labels = labels_of(cohort, slopes.patients);
    for (std::size_t k = 0; k < niches.size(); ++k) {
        const auto pair = std::ranges::find(fit.pairs, TypePair{index, niches[k]});
        if (pair == fit.pairs.end()) continue;
        const auto tests = test_slopes(slopes.niches[k], labels, abundances);
        for (std::size_t j = 0; j < genes.size(); ++j) {
            const std::size_t i =
                genes[j] * fit.pairs.size() + static_cast<std::size_t>(pair - fit.pairs.begin());
            fit.bandwidths[0].triplets[i] = tests[j].condition;
            pooled_of(fit)[i] = tests[j].pooled;
            fit.own_columns[n_patients_column].values[i] = static_cast<double>(tests[j].n_patients);
            fit.own_columns[heterogeneity_column].values[i] = tests[j].p_heterogeneity;
            if (!fit.patient_slopes.empty())
                report_patients(slopes, k, j,
                                std::span{fit.patient_slopes}.subspan(i * cohort.samples.size()));
        }
    }
    for (std::size_t j = 0; j < genes.size(); ++j) {
        if (slopes.failed[j] != 0) mark_untested(fit, genes[j], index, TripletStatus::failed);
    }
}

std::vector<double> screen_of(const Fit& fit, Screen screen) {
    std::vector<double> heterogeneity = fit.own_columns[heterogeneity_column].values;
    adjust_bh(heterogeneity);
    if (screen == Screen::heterogeneity) return heterogeneity;
    std::vector<double> values(heterogeneity.size());
    if (screen == Screen::all) return values;
    const std::vector<TripletTest> pooled = test_further(fit)[0];
    for (std::size_t i = 0; i < values.size(); ++i)
        values[i] = screen == Screen::pooled ? pooled[i].q : std::fmin(pooled[i].q, heterogeneity[i]);
    return values;
}

}  // namespace

Fit fit_slopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    check_strata(cohort);
    if (options.sigma.size() != 1) throw InputError("slopes takes one sigma. Fit each bandwidth on its own.");
    const TypeSelection types = select_types(cohort, options);
    Fit fit{cohort.counts.n_genes(), types.pairs, std::vector<BandwidthFit>(1), Gate::screened};
    const std::vector<double> missing(fit.n_genes * fit.pairs.size(), NAN);
    fit.own_columns = {{"n_patients", missing}, {"p.heterogeneity", missing}};
    fit.bandwidths[0].triplets.assign(missing.size(),
                                      TripletEstimate::untested(TripletStatus::not_estimable));
    fit.further.push_back({fit.n_genes, fit.pairs, fit.bandwidths, Gate::flat});
    fit.further[0].comparison.kind = Comparison::Kind::pooled;

    if (options.patient_slopes) fit.patient_slopes.resize(missing.size() * cohort.samples.size());

    const Inputs inputs = prepare(cohort, options);
    for (const std::uint32_t index : types.index) {
        report_progress(cohort, options, index);
        if (std::ranges::count(fit.pairs, index, &TypePair::index) > 0) fit_index(inputs, index, fit);
    }
    fit.further[0].own_columns = fit.own_columns;
    fit.screen = screen_of(fit, options.screen);
    return fit;
}

}  // namespace spide
