#include "model/eb_slopes.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "model/effect_prior.hpp"
#include "model/mixed_model.hpp"
#include "model/size_factors.hpp"
#include "model/type_selection.hpp"
#include "spide/error.hpp"
#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

constexpr double missing = std::numeric_limits<double>::quiet_NaN();

/// A patient with fewer cells of the index type says nothing about a slope's variance.
constexpr std::size_t min_cells = 3;

/// A normal prior of SD 3 on the shared slopes, which keeps them finite in a gene with a handful of counts.
constexpr double slope_penalty = 0.1;

/// The shift and the prior are learned from the genes, and with fewer they would take up a gene's own effect.
constexpr std::size_t min_genes = 20;

/// Whether each condition has two patients that are `usable`.
template <class Usable>
bool is_replicated(const Cohort& cohort, const Strata& patients, const Usable& usable) {
    std::array<std::size_t, 2> n_patients{};
    for (const Stratum& patient : patients.strata()) {
        if (usable(patient)) ++n_patients[cohort.samples[patient.sample].responder ? 1 : 0];
    }
    return n_patients[0] >= 2 && n_patients[1] >= 2;
}

/// Why the pair cannot be tested, or ok.
TripletStatus status_of(const Cohort& cohort, const Strata& patients, TypePair pair) {
    if (!is_replicated(cohort, patients, [](const Stratum& /*patient*/) { return true; }))
        return TripletStatus::too_few_samples;
    const auto density_varies = [&](const Stratum& patient) {
        const auto [least, most] =
            std::ranges::minmax(std::span{patients.centred(pair.niche) + patient.begin, patient.size()});
        return most - least > 1e-3F;
    };
    return is_replicated(cohort, patients, density_varies) ? TripletStatus::ok : TripletStatus::not_estimable;
}

struct IndexResult {
    SlopeContrasts contrasts;
    EffectPosteriors effects;
};

/// Genes that respond move the size factors, and with them every other gene's slope. The shift takes up most
/// of that; a second fit, with size factors from the genes that seem not to respond, takes up the rest.
IndexResult fit_index(const Cohort& cohort, const NicheDensities& covariates, const Strata& patients) {
    const auto fit_with = [&](std::span<const double> shares) {
        const auto offsets = log_size_factors(cohort.counts, patients, shares);
        IndexResult result{slope_contrasts({cohort, covariates, patients.cells(), offsets, slope_penalty}),
                           {}};
        result.effects = learn_effects(result.contrasts);
        return result;
    };
    std::vector<double> shares(cohort.counts.n_genes(), 1);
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

}  // namespace

Fit fit_eb_slopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    if (options.sigma.size() != 1)
        throw InputError("ebslopes takes one sigma. Fit each bandwidth on its own.");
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

    const NicheDensities covariates = log_densities(cohort, options.sigma[0]);
    const Strata strata(cohort, covariates);

    for (const std::uint32_t type : types.index) {
        const Strata patients(cohort, covariates, index_cells(cohort, strata.cells(), type, min_cells));
        std::vector<std::size_t> pairs;
        for (std::size_t pair = 0; pair < fit.pairs.size(); ++pair) {
            if (fit.pairs[pair].index != type) continue;
            const TripletStatus status = status_of(cohort, patients, fit.pairs[pair]);
            if (status == TripletStatus::ok) pairs.push_back(pair);
            for (std::size_t row = pair; row < triplets.size(); row += fit.pairs.size())
                triplets[row].status = status;
        }
        if (!pairs.empty()) report_index(fit_index(cohort, covariates, patients), pairs, fit);
    }
    return fit;
}

}  // namespace spide
