#include "spide/data/truth.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <stdexcept>

namespace spide {
namespace {

std::pair<std::uint32_t, TypePair> triplet_of(const TrueEffect& effect) {
    return {effect.gene, effect.pair};
}

TypePair commonest_pair(const std::vector<TrueEffect>& effects) {
    std::map<TypePair, std::size_t> counts;
    for (const TrueEffect& effect : effects) ++counts[effect.pair];
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

void Truth::list_effects(std::vector<TrueEffect> listed) {
    std::erase_if(listed, [](const TrueEffect& each) { return each.effect == 0; });
    std::ranges::sort(listed, {}, triplet_of);
    if (std::ranges::adjacent_find(listed, {}, triplet_of) != listed.end())
        throw std::invalid_argument("a triplet has two true effects");
    effects = std::move(listed);

    if (!effects.empty() && std::ranges::none_of(genes, &GeneTruth::responds)) pair = commonest_pair(effects);
    for (const TrueEffect& each : effects) genes.at(each.gene).listed |= each.pair == pair;
}

Verdict Truth::verdict(std::size_t gene_index, TypePair tested) const {
    const GeneTruth& gene = genes[gene_index];
    if (gene.responds() && tested == pair) return Verdict::true_call;
    if (std::ranges::binary_search(effects, std::pair{static_cast<std::uint32_t>(gene_index), tested}, {},
                                   triplet_of)) {
        return Verdict::true_call;
    }
    // Every density tells something about ρ.
    if (gene.follows_potential() && tested.index == pair.index) return Verdict::neither;
    // Spillover turns a response in the index type's level into slopes, for it and for its neighbours.
    const bool differs = gene.effect != GeneEffect::none ||
                         (gene.stress != StressEffect::none && gene.stress != StressEffect::shared);
    return spillover && differs ? Verdict::neither : Verdict::false_call;
}

Truth truth_of_effects(std::vector<TrueEffect> effects, std::size_t n_genes, TypePair fallback) {
    Truth truth{fallback, std::vector<GeneTruth>(n_genes, {.marker_of = {}, .mean = NAN, .psi = NAN}), {}};
    truth.list_effects(std::move(effects));
    return truth;
}

}  // namespace spide
