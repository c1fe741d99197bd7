#include "model/ebslopes/ebslopes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/ebslopes/patient_slopes.hpp"
#include "model/ebslopes/prior_search.hpp"
#include "model/ebslopes/size_factors.hpp"
#include "model/inputs/cell_selection.hpp"
#include "model/inputs/type_selection.hpp"
#include "model/patients/patient_labels.hpp"
#include "spide/error.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// A normal prior of SD 3 on the shared slopes, which keeps them finite in a gene with a handful of counts.
/// Patients' slopes are a further scoring step, so an error in the fit moves the tests only by its square.
constexpr IndexOptions index_options{
    .slope_penalty = 0.1, .precision = Precision::single, .last_gain = 0.02, .sections = Sections::apart};

/// The shift and the prior are learned from the genes, and with fewer they would take up a gene's own effect.
constexpr std::size_t min_genes = 20;

/// The cells that share their section with another of their type. One alone says nothing about a slope.
std::vector<std::uint32_t> accompanied_cells(const Cohort& cohort, const NicheDensities& covariates) {
    const Populations populations(cohort, covariates, Sections::apart);
    std::vector<std::uint32_t> cells;
    for (const Population& population : populations.all()) {
        if (population.size() > 1)
            std::ranges::copy(populations.cells().subspan(population.begin, population.size()),
                              std::back_inserter(cells));
    }
    return cells;
}

/// Whether the patients include two of each condition, can be compared within strata, and leave two for the
/// residuals.
bool are_replicates(const Cohort& cohort, std::span<const Patient> patients) {
    const auto labels = labels_of(cohort, patients);
    const auto n_responders = std::ranges::count_if(labels, &PatientLabel::responder);
    return n_responders >= 2 && std::ssize(labels) - n_responders >= 2 && contrast_precision(labels) > 0 &&
           labels.size() >= count_strata(labels) + 3;
}

/// Why the index type cannot be tested on this niche, or ok.
TripletStatus status_of(const IndexModel& index, std::uint32_t niche) {
    const Cohort& cohort = index.model().cohort();
    const Populations& populations = index.model().populations();
    if (!are_replicates(cohort, index.patients())) return TripletStatus::too_few_samples;
    std::array<std::size_t, 2> n_free{};
    std::vector<Patient> varying;
    for (const Patient& patient : index.patients()) {
        n_free[cohort.samples[patient.sample].responder ? 1 : 0] += patient.n_free();
        const auto [least, most] =
            std::ranges::minmax(std::span{populations.centred(niche) + patient.begin, patient.size()});
        if (most - least > 1e-3F) varying.push_back(patient);
    }
    const bool has_two_cells_for_each_slope = std::ranges::min(n_free) >= 2 * populations.n_covariates();
    return has_two_cells_for_each_slope && are_replicates(cohort, varying) ? TripletStatus::ok
                                                                           : TripletStatus::not_estimable;
}

struct IndexResult {
    SlopeContrasts contrasts;
    EffectPosteriors effects;
};

/// Genes that respond move the size factors, and with them every other gene's slope. The shift takes up most
/// of that; a second fit, with size factors from the genes that seem not to respond, takes up the rest.
IndexResult fit_index(IndexModel& index, std::vector<PatientSlopes>& workspace) {
    const auto fit_with = [&](std::span<const double> shares) {
        index.set_log_size_factors(log_size_factors(index.model(), shares));
        IndexResult result{slope_contrasts(index, workspace), {}};
        result.effects = learn_effects(result.contrasts);
        return result;
    };
    std::vector<double> shares(index.model().n_genes(), 1);
    IndexResult first = fit_with(shares);
    for (std::size_t gene = 0, tested = 0; gene < shares.size(); ++gene) {
        if (first.contrasts.status[gene] == TripletStatus::ok)
            shares[gene] = first.effects.no_effect[tested++];
    }
    if (std::ranges::min(shares) == 1) return first;
    return fit_with(shares);
}

/// Writes the given pairs, all of one index type, into the fit.
void report_index(const IndexResult& index, std::span<const std::size_t> pairs, Fit& fit) {
    const auto& [contrasts, effects] = index;
    std::vector<std::size_t> rows;
    std::vector<double> local_fdr;
    for (std::size_t gene = 0, tested = 0; gene < fit.n_genes; ++gene) {
        TripletStatus status = contrasts.status[gene];
        if (status == TripletStatus::ok && contrasts.df.size() < min_genes)
            status = TripletStatus::not_estimable;
        for (const std::size_t pair : pairs) {
            const std::size_t row = gene * fit.pairs.size() + pair;
            TripletEstimate& triplet = fit.bandwidths[0].triplets[row];
            triplet.status = status;
            if (status != TripletStatus::ok) continue;
            const std::size_t niche = fit.pairs[pair].niche;
            const std::size_t i = tested * contrasts.n_slopes + niche;
            triplet = {contrasts.estimates[i] - effects.shift[niche], std::sqrt(contrasts.variances[i]),
                       contrasts.df[tested], contrasts.df[tested]};
            fit.own_columns[0].values[row] = effects.local_fdr[i];
            fit.own_columns[1].values[row] = effects.means[i];
            rows.push_back(row);
            local_fdr.push_back(effects.local_fdr[i]);
        }
        if (status == TripletStatus::ok) ++tested;
    }
    const auto q = q_from_local_fdr(local_fdr, pairs.size());
    for (std::size_t i = 0; i < rows.size(); ++i) fit.q[rows[i]] = q[i];
}

void report_patients(const IndexModel& index, std::span<const TileFit> fits,
                     std::span<const std::size_t> pairs, Fit& fit) {
    const std::size_t n_slopes = index.model().populations().n_covariates();
    const std::size_t n_samples = index.model().cohort().samples.size();
    parallel_for(fits.size(), [&](std::size_t tile) {
        const auto slopes = reported_slopes(index, tile, fits[tile]);
        for (std::size_t lane = 0; lane < genes_in_tile(tile, fit.n_genes); ++lane) {
            for (const std::size_t pair : pairs) {
                const std::size_t row = (tile * tile_width + lane) * fit.pairs.size() + pair;
                if (fit.bandwidths[0].triplets[row].status != TripletStatus::ok) continue;
                for (std::size_t h = 0; const Patient& patient : index.patients()) {
                    fit.patient_slopes[row * n_samples + patient.sample] =
                        slopes[h++ * n_slopes + fit.pairs[pair].niche][lane];
                }
            }
        }
    });
}

}  // namespace

Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    if (options.sigma.size() != 1)
        throw InputError("ebslopes takes one sigma. Fit each bandwidth on its own.");
    check_strata(cohort);
    const TypeSelection types = select_types(cohort, options);
    const std::vector<double> blank(cohort.counts.n_genes() * types.pairs.size(), missing);
    Fit fit{cohort.counts.n_genes(),
            types.pairs,
            std::vector<BandwidthFit>(1),
            Gate::own,
            blank,
            {{"lfdr", blank}, {"posterior_mean", blank}}};
    auto& triplets = fit.bandwidths[0].triplets;
    triplets.assign(blank.size(), TripletEstimate::untested(TripletStatus::not_estimable));

    if (options.patient_slopes) fit.patient_slopes.resize(blank.size() * cohort.samples.size());

    const NicheDensities covariates = log_densities(cohort, options.sigma[0]);
    const auto cells = accompanied_cells(cohort, covariates);

    std::vector<PatientSlopes> workspace;
    for (const std::uint32_t type : types.index) {
        IndexModel index(cohort, covariates, index_cells(cohort, cells, type, ebslopes_min_cells),
                         index_options);
        std::vector<std::size_t> pairs;
        for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
            if (fit.pairs[pair].index != type) continue;
            const TripletStatus status = status_of(index, fit.pairs[pair].niche);
            if (status == TripletStatus::ok) pairs.push_back(pair);
            for (std::size_t row = pair; row < triplets.size(); row += fit.pairs.size())
                triplets[row].status = status;
        }
        if (pairs.empty() || fit.n_genes == 0) continue;

        const IndexResult result = fit_index(index, workspace);
        report_index(result, pairs, fit);
        if (options.patient_slopes) report_patients(index, result.contrasts.fits, pairs, fit);
    }
    return fit;
}

}  // namespace spide
