#include "simulate/genes.hpp"

#include <cmath>

#include "simulate/tissue.hpp"

namespace spide {
namespace {

/// The effect on the gene at `place` within a category that has planted genes.
GeneEffect effect_at(const CohortParameters& p, std::size_t place) {
    if (place < p.n_planted) return GeneEffect::planted;
    return p.beta_ct != 0 && place < p.n_planted + p.n_flat ? GeneEffect::flat : GeneEffect::none;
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
    const double bcv = p.bcv_floor + p.bcv_scale / std::sqrt(truth.mean);
    truth.psi = bcv * bcv;
    const bool in_planted_place = truth.effect == GeneEffect::planted;
    if (in_planted_place && p.beta == 0) truth.effect = GeneEffect::none;
    return {truth, truth.marker_of ? background : truth.mean, in_planted_place};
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
    for (const std::size_t i : Stream(seed, Purpose::stressed_genes).choose(pool.size(), n))
        pool[i]->stress = stress_effect(p);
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

}  // namespace spide
