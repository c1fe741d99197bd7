#include "simulate/effects.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "spide/error.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Types = std::vector<std::uint32_t>;

std::uint32_t first_left(std::span<const std::uint32_t> preferred, const Types& taken) {
    const auto left = std::ranges::find_if(
        preferred, [&](std::uint32_t type) { return std::ranges::count(taken, type) == 0; });
    return left == preferred.end() ? preferred.front() : *left;
}

std::vector<TypePair> pairs_between(const Types& indexes, const Types& niches,
                                    std::span<const TypePair> taken = {}) {
    std::vector<TypePair> pairs;
    for (const std::uint32_t index : indexes) {
        for (const std::uint32_t niche : niches) {
            const TypePair pair{index, niche};
            if (index != niche && std::ranges::count(taken, pair) == 0) pairs.push_back(pair);
        }
    }
    return pairs;
}

/// A pair for each of `n` effects. Those that do not divide evenly go to pairs drawn at random.
void deal_out(std::size_t n, std::span<const TypePair> pairs, Stream& stream,
              std::vector<TrueEffect>& effects) {
    if (n == 0) return;
    for (const TypePair pair : pairs) effects.insert(effects.end(), n / pairs.size(), {0, pair});
    for (const std::size_t i : stream.choose(pairs.size(), n % pairs.size()))
        effects.push_back({0, pairs[i]});
}

}  // namespace

Types types_named(std::string_view parameter, std::span<const std::string> names,
                  std::span<const std::string> types) {
    Types found;
    for (const std::string& name : names) {
        const auto type = std::ranges::find(types, name);
        if (type == types.end()) {
            throw InputError(
                fmt::format(R"({} names the type "{}", which these data lack. Choose from "{}".)", parameter,
                            name, fmt::join(types, R"(", ")")));
        }
        found.push_back(static_cast<std::uint32_t>(type - types.begin()));
    }
    return found;
}

EffectPairs effect_pairs(const EffectParameters& parameters, std::span<const std::string> types,
                         std::span<const std::uint32_t> preferred) {
    const auto& p = parameters;
    Types indexes = types_named("effect_index", p.effect_index, types);
    Types niches = types_named("effect_niche", p.effect_niche, types);
    if (indexes.empty()) indexes = {first_left(preferred, niches)};
    if (niches.empty()) niches = {first_left(preferred, indexes)};
    EffectPairs pairs{pairs_between(indexes, niches), {}};
    if (pairs.main.empty()) {
        throw InputError(fmt::format(R"(effect_index and effect_niche are both "{}", but a type is never )"
                                     "tested against its own density. Name two types.",
                                     types[indexes.front()]));
    }

    const auto named_or_all = [&](std::string_view parameter, std::span<const std::string> names) {
        return types_named(parameter, names.empty() ? types : names, types);
    };
    indexes = named_or_all("other_index", p.other_index);
    niches = named_or_all("other_niche", p.other_niche);
    pairs.other = pairs_between(indexes, niches, pairs.main);
    if (p.n_other > 0 && pairs.other.empty()) {
        throw InputError(
            fmt::format("n_other is {}, but other_index and other_niche make no pair of two types that "
                        "effect_index and effect_niche do not. Name other types, or set n_other to 0.",
                        p.n_other));
    }
    return pairs;
}

void check_enough_genes(const EffectParameters& parameters, std::size_t n_genes) {
    const std::size_t n = parameters.n_responsive + parameters.n_other;
    if (parameters.effect != 0 && n > n_genes) {
        throw InputError(fmt::format("{0} is {1}, but there are only {2} genes. Lower {0}.",
                                     parameters.n_other > 0 ? "n_responsive + n_other" : "n_responsive", n,
                                     n_genes));
    }
}

double signed_size(double spread, double down, Stream& stream) {
    const double size = about_one(spread, stream);
    return stream.uniform() < down ? -size : size;
}

std::vector<std::size_t> brightest(std::span<const double> levels, double share, std::size_t n_least) {
    std::vector<std::size_t> genes = ascending_order(levels);
    std::ranges::reverse(genes);
    const auto n = static_cast<std::size_t>(std::round(share * static_cast<double>(genes.size())));
    genes.resize(std::min(genes.size(), std::max(n, n_least)));
    return genes;
}

std::vector<TrueEffect> draw_effects(const EffectParameters& parameters, const EffectPairs& pairs,
                                     const GeneLevels& levels, Seed seed) {
    const auto& p = parameters;
    std::vector<TrueEffect> effects;
    if (p.effect == 0) return effects;
    Stream stream{seed, Purpose::effects};
    deal_out(p.n_responsive, pairs.main, stream, effects);
    deal_out(p.n_other, pairs.other, stream, effects);

    std::map<std::uint32_t, std::vector<std::size_t>> pools;
    std::set<std::uint32_t> taken;
    for (auto& [gene, pair, effect] : effects) {
        std::vector<std::size_t>& pool = pools[pair.index];
        if (pool.empty()) pool = brightest(levels(pair.index), p.effect_pool, effects.size());
        // Another type's pool may have had the gene too.
        do {
            std::swap(pool[stream.below(pool.size())], pool.back());
            gene = static_cast<std::uint32_t>(pool.back());
            pool.pop_back();
        } while (!taken.insert(gene).second);
        effect = p.effect * signed_size(p.effect_spread, p.effect_down, stream);
    }
    return effects;
}

}  // namespace spide
