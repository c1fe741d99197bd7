#include "model/slopes/slopes.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "model/patients/leading_slopes.hpp"
#include "model/slopes/between_patients.hpp"
#include "spide/error.hpp"
#include "spide/model/testing.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/distributions.hpp"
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

/// Keeps the patients' slopes of those triplets of one index type that may come to lead the table.
class SlopeReporter {
public:
    SlopeReporter(const OneStepSlopes& slopes, const WantedSlopes& wanted)
        : slopes_(&slopes), wanted_(wanted) {}

    /// `niche` and `gene` are places in the slopes.
    void add(std::size_t triplet, std::size_t niche, std::size_t gene, const SlopeTests& tests) {
        if (wanted_.n_leading == 0) return;
        const auto p_of = [](const TripletEstimate& own) {
            return student_two_sided_p(own.estimate / own.se, own.df_between);
        };
        // No screen passes a triplet that fails both of these.
        rows_.push_back(
            {triplet, niche, gene, std::fmin(p_of(tests.pooled), tests.p_heterogeneity) < wanted_.fdr});
        p_.push_back(p_of(tests.condition));
    }

    void report(std::uint32_t index, std::size_t n_samples, PatientSlopes& kept) const {
        const double limit = limit_of_leading(p_, wanted_.n_leading);
        std::vector<float> n_slopes(n_samples);
        float n_triplets = 0;
        std::vector<SampleSlope> samples(n_samples);
        for (std::size_t r = 0; r < rows_.size(); ++r) {
            const NicheSlopes& own = slopes_->niches[rows_[r].niche];
            bool has_any = false;
            for (std::size_t i = rows_[r].gene * slopes_->patients.size();
                 const Patient& patient : slopes_->patients) {
                samples[patient.sample] = {own.slopes[i], std::sqrt(own.variances[i])};
                if (std::isnan(own.slopes[i++])) continue;
                ++n_slopes[patient.sample];
                has_any = true;
            }
            n_triplets += has_any ? 1 : 0;
            if (!(rows_[r].may_pass || p_[r] <= limit)) continue;
            kept.places[rows_[r].triplet] = static_cast<std::uint32_t>(kept.values.size() / n_samples);
            kept.values.insert(kept.values.end(), samples.begin(), samples.end());
        }
        for (std::size_t i = 0; i < n_samples && n_triplets > 0; ++i)
            kept.shares[index * n_samples + i] = n_slopes[i] / n_triplets;
    }

private:
    struct Row {
        std::size_t triplet;
        std::size_t niche;
        std::size_t gene;
        bool may_pass;
    };

    const OneStepSlopes* slopes_;
    WantedSlopes wanted_;
    std::vector<Row> rows_;
    std::vector<double> p_;
};

void fit_index(const Inputs& inputs, std::uint32_t index, const WantedSlopes& wanted, Fit& fit) {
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
    SlopeReporter reporter(slopes, wanted);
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
            if (slopes.failed[j] == 0) reporter.add(i, k, j, tests[j]);
        }
    }
    reporter.report(index, cohort.samples.size(), fit.patient_slopes);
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

    if (options.patient_slopes.n_leading > 0) fit.patient_slopes = no_slopes_yet(cohort, missing.size());

    const Inputs inputs = prepare(cohort, options);
    for (const std::uint32_t index : types.index) {
        report_progress(cohort, options, index);
        if (std::ranges::count(fit.pairs, index, &TypePair::index) > 0)
            fit_index(inputs, index, options.patient_slopes, fit);
    }
    fit.further[0].own_columns = fit.own_columns;
    fit.screen = screen_of(fit, options.screen);
    return fit;
}

}  // namespace spide
