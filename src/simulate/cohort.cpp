#include "spide/simulate/cohort.hpp"

#include <algorithm>

#include "simulate/dependence.hpp"
#include "simulate/expression.hpp"
#include "simulate/names.hpp"
#include "simulate/tissue.hpp"

namespace spide {
namespace {

void record_samples(const CohortParameters& p, std::span<const SimulatedSample> samples, Cohort& cohort,
                    Truth& truth) {
    std::vector<SampleTraits> traits;
    for (const auto& sample : samples) {
        traits.push_back(sample.traits);
        cohort.samples.push_back(
            {numbered('S', cohort.samples.size(), samples.size()), sample.traits.responder()});
        for (const auto& cell : sample.cells) {
            cohort.cells.push_back(cell.cell);
            truth.potential.push_back(cell.potential);
            if (p.beta_density != 0) truth.zeta.push_back(cell.zeta);
        }
    }
    record_traits(p, traits, cohort);
    truth.mean_scores = mean_scores(traits);
}

/// The genes that pass the filter, or that it spares.
std::vector<std::size_t> kept_genes(const CohortParameters& p, std::span<const SimulatedGene> genes,
                                    std::span<const std::uint64_t> totals,
                                    std::span<const TrueEffect> effects) {
    std::vector<bool> has_effect(genes.size());
    for (const TrueEffect& each : effects) has_effect[each.gene] = true;
    std::vector<std::size_t> kept;
    for (std::size_t gene = 0; gene < genes.size(); ++gene) {
        if (totals[gene] >= p.min_total || genes[gene].spared || genes[gene].truth.responds() ||
            has_effect[gene])
            kept.push_back(gene);
    }
    return kept;
}

/// What a user would have as gene sets.
std::vector<GeneSet> module_sets(const CohortParameters& p, Seed seed, std::span<const std::size_t> kept) {
    std::vector<GeneSet> sets;
    for (std::size_t module = 0; module < p.module_sizes.size() && p.module_sd > 0; ++module) {
        const std::vector<double> loadings = module_loadings(p, seed, module);
        GeneSet& set = sets.emplace_back(GeneSet{"module" + std::to_string(module + 1), {}});
        for (std::uint32_t gene = 0; gene < kept.size(); ++gene) {
            if (loadings[kept[gene]] != 0) set.genes.push_back(gene);
        }
    }
    return sets;
}

}  // namespace

SimulatedCohort simulate_cohort(const CohortParameters& parameters, Seed seed) {
    check_consistent(parameters);
    const auto samples = simulate_tissue(parameters, seed);
    const auto genes = simulate_genes(parameters, seed);
    auto effects = draw_effects(parameters, seed, genes);
    auto expression = simulate_expression(parameters, seed, genes, samples, effects);

    SimulatedCohort simulated;
    auto& [cohort, truth] = simulated;
    cohort.types = type_names(parameters);
    record_samples(parameters, samples, cohort, truth);
    const auto kept = kept_genes(parameters, genes, expression.totals, effects);
    for (const std::size_t gene : kept) {
        cohort.genes.push_back(numbered('G', gene, genes.size()));
        truth.genes.push_back(genes[gene].truth);
    }
    cohort.counts = std::move(expression.counts);
    cohort.counts.keep_genes(kept);
    cohort.gene_sets = module_sets(parameters, seed, kept);

    truth.pair = std::ranges::any_of(truth.genes, &GeneTruth::responds)
                     ? planted_pair
                     : effect_pairs(parameters).main.front();
    truth.spillover = has_spillover(parameters);
    truth.sigma = parameters.effects.effect_sigma;
    for (TrueEffect& each : effects) {
        each.gene = static_cast<std::uint32_t>(std::ranges::lower_bound(kept, each.gene) - kept.begin());
        each.effect *= truth.mean_scores[1] - truth.mean_scores[0];
    }
    truth.list_effects(std::move(effects));
    return simulated;
}

}  // namespace spide
