#include "spide/pilot/pilot.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "pilot/type_model.hpp"
#include "simulate/effects.hpp"
#include "simulate/planting.hpp"
#include "spide/error.hpp"
#include "spide/niche/bandwidth.hpp"
#include "spide/niche/log_densities.hpp"

namespace spide {
namespace {

/// With fewer degrees of freedom between patients, the jackknife has next to none.
constexpr std::size_t fewest_free_patients = 3;
constexpr std::size_t most_folds = 10;

/// The fitted samples are dealt out first, so that every fold leaves some.
std::vector<bool> outside_fold(const std::vector<bool>& fitted, std::size_t fold, std::size_t n_folds) {
    std::vector<bool> kept(fitted.size());
    std::size_t n_dealt = 0;
    for (const bool is_fitted : {true, false}) {
        for (std::size_t i = 0; i < fitted.size(); ++i) {
            if (fitted[i] == is_fitted) kept[i] = n_dealt++ % n_folds != fold;
        }
    }
    return kept;
}

void check_variation(const Cohort& cohort, std::uint32_t type, const TypeModel& model,
                     std::string_view or_else) {
    const std::string remedy = fmt::format(
        "Give the SD of slopes between patients as gene_slope_sd, as in --set gene_slope_sd=0.3{}.", or_else);
    if (model.n_free < fewest_free_patients) {
        throw InputError(
            fmt::format("the pilot is too small to show how patients vary: {} of them {} at least {} cells "
                        "of {:?}, and it "
                        "takes {}, and one more for each further condition. {}",
                        model.n_patients, model.n_patients == 1 ? "has" : "have", fewest_pilot_cells(cohort),
                        cohort.types[type], fewest_free_patients + 1, remedy));
    }
    if (model.variation.n_informative < fewest_informative_genes) {
        throw InputError(
            fmt::format("the pilot is too faint to show how patients vary: {} genes have {} counts in the "
                        "average patient's "
                        "cells of {:?}, and it takes {}. {}",
                        model.variation.n_informative, informative_counts, cohort.types[type],
                        fewest_informative_genes, remedy));
    }
}

PilotTraits traits_of(const TypeModel& model, std::uint32_t niche, double pool_share) {
    const SlopeVariation& variation = model.variation;
    PilotTraits traits{model.means, {}, {}, variation.eigenvalues};
    for (const std::size_t gene : brightest(model.means, pool_share, 1)) {
        traits.dispersions.push_back(model.psi[gene]);
        const auto row = static_cast<Eigen::Index>(gene);
        if (variation.scatter.size() > 0 && variation.scatter(row, niche) > 0)
            traits.slope_scatter.push_back(variation.scatter(row, niche));
    }
    for (std::vector<double>* values : {&traits.means, &traits.dispersions, &traits.slope_scatter})
        std::ranges::sort(*values, std::greater{});
    return traits;
}

}  // namespace

const NicheDensities& Pilot::densities(double sigma) const {
    const std::scoped_lock lock(mutex_);
    if (!densities_.contains(sigma)) {
        check_bandwidths(*cohort_, {&sigma, 1});
        densities_.emplace(sigma, log_densities(*cohort_, sigma));
    }
    return densities_.at(sigma);
}

std::size_t Pilot::n_folds(std::uint32_t type) const {
    const std::vector<bool> fitted = fitted_samples(*cohort_, type);
    return std::count(fitted.begin(), fitted.end(), true) < 2 ? 0 : std::min(fitted.size(), most_folds);
}

const TypeModel& Pilot::model(std::uint32_t type, const PilotParameters& parameters,
                              std::optional<std::size_t> without_fold) const {
    const double sigma = parameters.planted.effects.effect_sigma;
    const NicheDensities& z = densities(sigma);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<const TypeModel>& known = models_[{type, sigma, parameters.gene_slope_sd, without_fold}];
    if (known) return *known;

    const std::vector<bool> fitted = fitted_samples(*cohort_, type);
    if (std::count(fitted.begin(), fitted.end(), true) == 0) {
        throw InputError(
            fmt::format("no patient of the pilot has {} cells of {:?} with counts, so nothing can be learned "
                        "of that type. "
                        "Choose other types, or read coarser ones.",
                        fewest_pilot_cells(*cohort_), cohort_->types[type]));
    }
    TypeModel learned = learn_type(
        *cohort_, z, type,
        without_fold ? outside_fold(fitted, *without_fold, n_folds(type)) : std::vector(fitted.size(), true));
    // check() refuses a whole pilot that shows no variation, but a part of one may still do so.
    if (parameters.gene_slope_sd > 0 || learned.variation.chances.size() == 0)
        learned.variation.assume(parameters.gene_slope_sd);
    known = std::make_shared<const TypeModel>(std::move(learned));
    return *known;
}

std::vector<std::uint32_t> Pilot::counted_types(const PilotParameters& parameters) const {
    return types_named("counted", parameters.counted.empty() ? cohort_->types : parameters.counted,
                       cohort_->types);
}

TypePair Pilot::pair(const PilotParameters& parameters) const {
    return planted_pairs(*cohort_, parameters.planted, "pilot").main.front();
}

void Pilot::check(const PilotParameters& parameters) const {
    const EffectPairs pairs = planted_pairs(*cohort_, parameters.planted, "pilot");
    const std::vector<std::uint32_t> counted = counted_types(parameters);
    std::vector<TypePair> used = pairs.main;
    if (parameters.planted.effects.n_other > 0)
        used.insert(used.end(), pairs.other.begin(), pairs.other.end());
    for (const TypePair pair : used) {
        if (std::ranges::count(counted, pair.index) > 0) continue;
        throw InputError(
            fmt::format("effects go to the index type {:?}, which gets no counts. Add it to counted.",
                        cohort_->types[pair.index]));
    }
    for (const std::uint32_t type : counted) {
        const TypeModel& learned = model(type, parameters);
        if (parameters.gene_slope_sd > 0) continue;
        check_variation(*cohort_, type, learned,
                        counted.size() > 1 ? ", or leave the type out of counted" : "");
    }
}

Likeness Pilot::likeness(PilotParameters parameters, Seed seed) const {
    const auto [index, niche] = pair(parameters);
    EffectParameters& effects = parameters.planted.effects;
    parameters.n_samples = cohort_->samples.size();
    parameters.n_per = 0;
    effects.effect = parameters.planted.beta_ct = 0;
    Cohort twin = simulate(parameters, seed).cohort;
    // For the same degrees of freedom.
    for (std::size_t i = 0; i < twin.samples.size(); ++i)
        twin.samples[i].stratum = cohort_->samples[i].stratum;
    const Pilot simulated(std::make_shared<const Cohort>(std::move(twin)));

    const TypeModel& learned = model(index, parameters);
    const SlopeVariation& variation = learned.variation;
    Likeness likeness{traits_of(learned, niche, effects.effect_pool),
                      traits_of(simulated.model(index, parameters), niche, effects.effect_pool),
                      static_cast<std::size_t>(variation.loadings.cols())};
    const std::vector<std::size_t> pool = brightest(learned.means, effects.effect_pool, 1);
    const double unit = variation.shape(niche, niche) / static_cast<double>(pool.size());
    for (const std::size_t gene : pool) {
        likeness.own_sd += unit * variation.own_multiple(static_cast<Eigen::Index>(gene));
        likeness.programme_sd += unit * variation.programme_multiple(static_cast<Eigen::Index>(gene));
    }
    likeness.own_sd = std::sqrt(likeness.own_sd);
    likeness.programme_sd = std::sqrt(likeness.programme_sd);
    return likeness;
}

}  // namespace spide
