#include "simulate/genes.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "simulate/dependence.hpp"
#include "simulate/names.hpp"
#include "simulate/tissue.hpp"

namespace spide {
namespace {

/// The effect on the gene at `place` within a category that has planted genes.
GeneEffect effect_at(const CohortParameters& p, std::size_t place) {
    if (place < p.n_planted) return GeneEffect::planted;
    return p.beta_ct != 0 && place < p.n_planted + p.n_flat ? GeneEffect::flat : GeneEffect::none;
}

/// Cut off at ± 3 SD, so that no gene among thousands is out of all proportion.
double log_normal(double sd, Stream stream) {
    return sd > 0 ? std::exp(sd * std::clamp(stream.normal(), -3.0, 3.0)) : 1;
}

SimulatedGene simulate_gene(const CohortParameters& p, Seed seed, std::size_t gene) {
    Stream stream{seed, Purpose::gene_means, gene};
    const double background = stream.uniform(p.background_min, p.background_max);
    const std::size_t n_markers = type_count(p) * p.n_markers;
    GeneTruth truth;
    if (gene < n_markers) {
        truth.category = GeneCategory::marker;
        truth.marker_of = gene / p.n_markers;
        truth.effect =
            truth.marker_of == planted_pair.index ? effect_at(p, gene % p.n_markers) : GeneEffect::none;
        truth.mean = stream.uniform(p.marker_min, p.marker_max);
    } else if (gene < n_markers + p.n_housekeeping) {
        truth.category = GeneCategory::housekeeping;
        truth.effect = effect_at(p, gene - n_markers);
        truth.mean = stream.uniform(p.housekeeping_min, p.housekeeping_max);
    } else {
        truth.effect = effect_at(p, gene - n_markers - p.n_housekeeping);
        truth.mean = background;
    }
    const double level = log_normal(p.level_sd, {seed, Purpose::gene_levels, gene});
    truth.mean *= level;
    const double bcv = p.bcv_floor + p.bcv_scale / std::sqrt(truth.mean);
    truth.psi = bcv * bcv * about_one(p.psi_spread, stream);

    const bool in_planted_place = truth.effect == GeneEffect::planted;
    if (in_planted_place && p.beta == 0) truth.effect = GeneEffect::none;
    if (in_planted_place) truth.on_potential = {0, p.beta};
    const double slope_sd =
        p.gene_slope_sd > 0
            ? p.gene_slope_sd * log_normal(p.gene_slope_spread, {seed, Purpose::gene_levels, gene, 1})
            : 0;
    return {truth, truth.marker_of ? background * level : truth.mean, in_planted_place, slope_sd};
}

StressEffect stress_effect(const CohortParameters& p) {
    if (p.beta_reversing != 0) return StressEffect::potential;
    if (p.beta_density != 0) return StressEffect::density;
    if (p.beta_composition != 0) return StressEffect::level;
    return p.shared_niche != 0 || p.shared_response != 0 ? StressEffect::shared : StressEffect::none;
}

/// Draws K, without regard to which genes are planted.
void choose_stressed(const CohortParameters& p, Seed seed, std::vector<SimulatedGene>& genes) {
    std::vector<GeneTruth*> pool;
    for (SimulatedGene& gene : genes) {
        GeneTruth& truth = gene.truth;
        if (truth.marker_of == planted_pair.index || truth.category == GeneCategory::housekeeping)
            pool.push_back(&truth);
    }
    const auto n = static_cast<std::size_t>(std::round(p.stress_share * static_cast<double>(p.n_genes)));
    for (const std::size_t i : Stream(seed, Purpose::stressed_genes).choose(pool.size(), n)) {
        GeneTruth& truth = *pool[i];
        truth.stress = stress_effect(p);
        truth.on_potential[0] -= p.beta_reversing;
        truth.on_potential[1] += p.beta_reversing;
        truth.on_zeta = p.beta_density;
    }
}

}  // namespace

std::vector<SimulatedGene> simulate_genes(const CohortParameters& parameters, Seed seed) {
    std::vector<SimulatedGene> genes;
    genes.reserve(parameters.n_genes);
    for (std::size_t gene = 0; gene < parameters.n_genes; ++gene)
        genes.push_back(simulate_gene(parameters, seed, gene));
    choose_stressed(parameters, seed, genes);
    return genes;
}

EffectParameters effects_outside_module(const CohortParameters& parameters) {
    EffectParameters effects = parameters.effects;
    if (parameters.effect_module > 0) effects.n_responsive = 0;
    return effects;
}

EffectPairs effect_pairs(const CohortParameters& parameters) {
    std::vector<std::uint32_t> in_order(type_count(parameters));
    std::iota(in_order.begin(), in_order.end(), 0U);
    return effect_pairs(parameters.effects, type_names(parameters), in_order);
}

std::vector<TrueEffect> draw_effects(const CohortParameters& parameters, Seed seed,
                                     std::span<const SimulatedGene> genes) {
    const auto levels = [&](std::uint32_t type) {
        std::vector<double> means(genes.size());
        std::ranges::transform(genes, means.begin(), [&](const SimulatedGene& gene) {
            return gene.truth.marker_of == type ? gene.truth.mean : gene.off_type_mean;
        });
        return means;
    };
    const EffectPairs pairs = effect_pairs(parameters);
    std::vector<TrueEffect> effects = draw_effects(effects_outside_module(parameters), pairs, levels, seed);
    if (parameters.effect_module == 0) return effects;

    for (std::uint32_t gene = 0;
         const double loading : module_loadings(parameters, seed, parameters.effect_module - 1)) {
        const double effect = parameters.effects.effect * loading;
        for (const TypePair pair : pairs.main) {
            if (effect != 0) effects.push_back({gene, pair, effect});
        }
        ++gene;
    }
    return effects;
}

}  // namespace spide
