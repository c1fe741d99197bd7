#include "spide/simulate/cohort.hpp"

#include <fmt/format.h>

#include "simulate/expression.hpp"
#include "simulate/tissue.hpp"

namespace spide {
namespace {

/// The number from 1, padded so that names sort as their numbers do.
std::string numbered(char prefix, std::size_t index, std::size_t count) {
    return fmt::format("{}{:0{}}", prefix, index + 1, fmt::formatted_size("{}", count));
}

/// A to Z, then Z1, Z2, ..., which sort after them.
std::string type_name(std::size_t type, std::size_t n_types) {
    constexpr std::size_t n_letters = 26;
    if (type < n_letters) return {static_cast<char>('A' + type)};
    return numbered('Z', type - n_letters, n_types - n_letters);
}

}  // namespace

SimulatedCohort simulate_cohort(const CohortParameters& parameters, Seed seed) {
    check_consistent(parameters);
    SimulatedCohort simulated;
    auto& [cohort, truth] = simulated;
    truth.pair = planted_pair;
    truth.spillover = parameters.spillover > 0;

    const auto samples = simulate_tissue(parameters, seed);
    for (const auto& sample : samples) {
        cohort.samples.push_back({numbered('S', cohort.samples.size(), samples.size()), sample.responder});
        for (const auto& cell : sample.cells) {
            cohort.cells.push_back(cell.cell);
            truth.potential.push_back(cell.potential);
        }
    }

    const auto genes = simulate_genes(parameters, seed);
    auto expression = simulate_expression(parameters, seed, genes, samples);
    std::vector<std::size_t> kept;
    for (std::size_t gene = 0; gene < genes.size(); ++gene) {
        const bool spared = genes[gene].spared || genes[gene].truth.responds();
        if (expression.totals[gene] < parameters.min_total && !spared) continue;
        kept.push_back(gene);
        cohort.genes.push_back(numbered('G', gene, genes.size()));
        truth.genes.push_back(genes[gene].truth);
    }
    cohort.counts =
        kept.size() == genes.size() ? std::move(expression.counts) : expression.counts.select_genes(kept);

    const std::size_t n_types = type_count(parameters);
    for (std::size_t type = 0; type < n_types; ++type) cohort.types.push_back(type_name(type, n_types));
    return simulated;
}

}  // namespace spide
