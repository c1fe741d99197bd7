#include "model/mixed/mixed_model.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "model/mixed/columns.hpp"
#include "model/mixed/converged_fit.hpp"
#include "model/mixed/fit_memo.hpp"
#include "model/mixed/gene_totals.hpp"
#include "model/mixed/shared_fit.hpp"
#include "model/mixed/standard_errors.hpp"
#include "model/mixed/variance_components.hpp"
#include "spide/niche/log_densities.hpp"

namespace spide {
namespace {

/// These steps iterate until they settle, so no share of them is known.
void announce_step(const FitOptions& options, std::string_view step) {
    if (options.on_progress) options.on_progress(step, 0);
}

std::vector<TileFit> final_fit(const CountModel& model, std::span<const double> penalties,
                               const FitOptions& options, Seed seed) {
    announce_step(options, "Fitting all genes together");
    return fit_shared(model, penalties, {.psi_cells = options.psi_cells, .memo = options.memo},
                      {seed, Purpose::dispersion_cells});
}

BandwidthFit fit_fixed(const CountModel& model, std::span<const TypePair> pairs, const FitOptions& options,
                       Seed seed) {
    constexpr double normal = std::numeric_limits<double>::infinity();
    const auto fits = final_fit(model, {}, options, seed);
    return standard_errors(model, fits, pairs,
                           {ErrorModel::published_fixed,
                            {},
                            predictor_caps(model, fits),
                            std::vector<double>(model.design().n_fixed(), normal),
                            normal});
}

SharedStage fit_shared_stage(const CountModel& model, const FitOptions& options, Seed seed) {
    announce_step(options, "Estimating the variance components");
    SharedStage stage;
    stage.tau2 = estimate_variance_components(model, options, seed);
    stage.fits = final_fit(model, penalties_of(model.design(), stage.tau2), options, seed);
    stage.caps = predictor_caps(model, stage.fits);
    stage.df_satterthwaite = satterthwaite_df(model, mean_weights(model, stage.fits, stage.caps), stage.tau2);
    return stage;
}

SharedStage shared_stage(const CountModel& model, std::size_t bandwidth, const FitOptions& options,
                         Seed seed) {
    const auto make = [&] { return fit_shared_stage(model, options, seed); };
    if (!options.memo) return make();
    return options.memo->shared_stage(
        bandwidth,
        {options.sigma[bandwidth], model.design().columns(),
         variance_rows(model.populations(), options.re_prop, seed), options.re_maxit, options.psi_cells},
        make);
}

BandwidthFit fit_random(const CountModel& model, std::span<const TypePair> pairs, SharedStage stage,
                        bool converged, const FitOptions& options) {
    auto [tau2, fits, caps, df] = std::move(stage);
    const auto penalties = penalties_of(model.design(), tau2);
    const double df_between = std::max(static_cast<double>(model.cohort().samples.size()) - 2, 1.0);

    // As published, τ² and the degrees of freedom stay those of the shared fit.
    if (converged) announce_step(options, "Fitting each gene");
    const std::size_t n_not_converged = converged ? converge_genes(model, penalties, fits) : 0;
    if (converged) caps.clear();

    BandwidthFit result =
        standard_errors(model, fits, pairs, {ErrorModel::pearson, penalties, caps, df, df_between});
    result.sample_tau2 = tau2[static_cast<std::size_t>(RandomGroup::sample_intercept)];
    result.n_not_converged = n_not_converged;
    return result;
}

}  // namespace

Fit fit_mixed_model(const MixedModelParts& parts, const Cohort& cohort, const FitOptions& options,
                    Seed seed) {
    const TypeSelection types = select_types(cohort, options);
    Fit fit{cohort.counts.n_genes(), types.pairs, {}, Gate::three_level};
    for (std::size_t b = 0; b < options.sigma.size(); ++b) {
        const auto densities = [&] { return log_densities(cohort, options.sigma[b]); };
        const NicheDensities covariates =
            options.memo ? options.memo->log_densities.recall(options.sigma[b], densities) : densities();
        Populations populations(cohort, covariates);
        auto columns = spide_columns(cohort, populations, types, options.design, parts.groups);
        const CountModel model(cohort, covariates, std::move(populations), std::move(columns),
                               options.memo ? &options.memo->histograms : nullptr);
        fit.bandwidths.push_back(parts.groups.empty()
                                     ? fit_fixed(model, fit.pairs, options, seed)
                                     : fit_random(model, fit.pairs, shared_stage(model, b, options, seed),
                                                  parts.converged, options));
    }
    return fit;
}

}  // namespace spide
