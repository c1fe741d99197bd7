#include "spide/simulate/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "simulate/planting.hpp"
#include "spide/error.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The conditions are thinned in opposite directions, so that neither loses more counts.
constexpr std::array<double, 2> scores{-0.5, 0.5};

using CellsByType = std::vector<std::vector<std::uint32_t>>;

/// The samples of each.
std::map<std::uint32_t, std::vector<std::size_t>> strata_of(std::span<const Sample> samples) {
    std::map<std::uint32_t, std::vector<std::size_t>> strata;
    for (std::size_t i = 0; i < samples.size(); ++i) strata[samples[i].stratum].push_back(i);
    return strata;
}

/// Makes all the checks on the way.
EffectPairs checked_pairs(const Cohort& cohort, const TemplateParameters& parameters) {
    if (strata_of(cohort.samples).size() == cohort.samples.size()) {
        throw InputError(
            fmt::format("the template has {}, so there are no two to compare. Cut it into blocks.",
                        cohort.samples.size() == 1 ? "one sample" : "one sample in each stratum"));
    }
    return planted_pairs(cohort, parameters, "template");
}

/// Half of the strata of odd size give their spare sample to each condition.
void draw_labels(std::span<Sample> samples, Stream stream) {
    const auto strata = strata_of(samples);
    std::size_t n_odd = 0;
    for (const auto& [stratum, members] : strata) n_odd += members.size() % 2;
    std::size_t n_spare = (n_odd + stream.below(2)) / 2;

    for (Sample& sample : samples) sample.responder = false;
    for (const auto& [stratum, members] : strata) {
        std::size_t n_tested = members.size() / 2;
        if (members.size() % 2 == 1 && stream.below(n_odd--) < n_spare) {
            --n_spare;
            ++n_tested;
        }
        for (const std::size_t i : stream.choose(members.size(), n_tested))
            samples[members[i]].responder = true;
    }
}

std::vector<double> gene_totals(const CountMatrix& counts, std::span<const std::uint32_t> cells) {
    std::vector<double> totals(counts.n_genes());
    parallel_for(counts.n_tiles(), [&](std::size_t tile) {
        Doubles sums{};
        const auto add = [&](const auto& of_tile) {
            for (const std::uint32_t cell : cells) {
                for (std::size_t lane = 0; lane < tile_width; ++lane) sums[lane] += of_tile[cell][lane];
            }
        };
        std::visit(add, counts.tile(tile));
        std::copy_n(sums.begin(), genes_in_tile(tile, totals.size()), &totals[tile * tile_width]);
    });
    return totals;
}

/// A draw for each molecule is quickest at the counts of single cells.
std::uint32_t thinned(std::uint32_t count, double chance, Stream stream) {
    std::uint32_t kept = 0;
    for (std::uint32_t i = 0; i < count; ++i) kept += stream.bits() < chance * 0x1p32 ? 1U : 0U;
    return kept;
}

void thin(const TrueEffect& planted, std::span<const std::uint32_t> index_cells, const NicheDensities& z,
          Seed seed, Cohort& cohort) {
    const auto log_weight = [&](std::uint32_t i) {
        const bool responder = cohort.samples[cohort.cells[i].sample].responder;
        return planted.effect * scores[responder ? 1 : 0] * z.at(i, planted.pair.niche);
    };
    std::vector<double> highest(cohort.samples.size(), -HUGE_VAL);
    for (const std::uint32_t i : index_cells) {
        double& of_sample = highest[cohort.cells[i].sample];
        of_sample = std::max(of_sample, log_weight(i));
    }
    for (const std::uint32_t i : index_cells) {
        const std::uint32_t count = cohort.counts.at(planted.gene, i);
        if (count == 0) continue;
        const double chance = std::exp(log_weight(i) - highest[cohort.cells[i].sample]);
        cohort.counts.set(planted.gene, i,
                          thinned(count, chance, {seed, Purpose::thinning, planted.gene, i}));
    }
}

/// Thins the condition that is to have the lower level.
void plant_flat_response(const TemplateParameters& parameters, std::span<const std::uint32_t> index_cells,
                         Seed seed, SimulatedCohort& data) {
    Cohort& cohort = data.cohort;
    const double chance = std::exp(-std::abs(parameters.beta_ct));
    for (std::uint32_t gene = 0; gene < data.truth.genes.size(); ++gene) {
        if (data.truth.genes[gene].effect != GeneEffect::flat) continue;
        for (const std::uint32_t i : index_cells) {
            if (cohort.samples[cohort.cells[i].sample].responder == (parameters.beta_ct > 0)) continue;
            cohort.counts.set(gene, i,
                              thinned(cohort.counts.at(gene, i), chance, {seed, Purpose::thinning, gene, i}));
        }
    }
}

}  // namespace

EffectPairs planted_pairs(const Cohort& cohort, const TemplateParameters& parameters, std::string_view what) {
    const EffectParameters& effects = parameters.effects;
    const std::size_t n_genes = cohort.counts.n_genes();
    if (cohort.types.size() < 2)
        throw InputError(
            fmt::format("the {} has one cell type, but a niche needs a second. Read finer types.", what));
    check_enough_genes(effects, n_genes);
    const std::size_t n_effects = effects.effect == 0 ? 0 : effects.n_responsive + effects.n_other;
    if (parameters.beta_ct != 0 && n_effects + parameters.n_flat > n_genes)
        throw InputError(fmt::format("the {} has only {} genes. Lower n_flat.", what, n_genes));

    std::vector<double> rarity(cohort.types.size());
    for (const Cell& cell : cohort.cells) --rarity[cell.type];
    const std::vector<std::size_t> commonest = ascending_order(rarity);
    return effect_pairs(effects, cohort.types,
                        std::vector<std::uint32_t>(commonest.begin(), commonest.end()));
}

Truth draw_truth(const TemplateParameters& parameters, const EffectPairs& pairs, const GeneLevels& levels,
                 std::size_t n_genes, Seed seed) {
    const EffectParameters& effects = parameters.effects;
    Truth truth = truth_of_effects(draw_effects(effects, pairs, levels, seed), n_genes, pairs.main.front());
    truth.sigma = effects.effect_sigma;
    if (parameters.beta_ct == 0) return truth;
    std::vector<std::size_t> pool =
        brightest(levels(truth.pair.index), effects.effect_pool, truth.effects.size() + parameters.n_flat);
    std::erase_if(pool, [&](std::size_t gene) {
        return std::ranges::binary_search(truth.effects, gene, {}, &TrueEffect::gene);
    });
    for (const std::size_t place : Stream{seed, Purpose::effects, 1}.choose(pool.size(), parameters.n_flat))
        truth.genes[pool[place]].effect = GeneEffect::flat;
    return truth;
}

void check_template(const Cohort& cohort, const TemplateParameters& parameters) {
    checked_pairs(cohort, parameters);
}

SimulatedCohort plant_in_template(const Cohort& cohort, const TemplateParameters& parameters, Seed seed) {
    const EffectParameters& effects = parameters.effects;
    const CellsByType cells = cells_by_type(cohort);
    const EffectPairs pairs = checked_pairs(cohort, parameters);
    const auto levels = [&](std::uint32_t type) { return gene_totals(cohort.counts, cells[type]); };
    Truth truth = draw_truth(parameters, pairs, levels, cohort.counts.n_genes(), seed);
    truth.mean_scores = scores;

    Cohort planted{cohort.counts, cohort.genes, cohort.cells, cohort.samples, cohort.types};
    draw_labels(planted.samples, {seed, Purpose::template_labels});
    if (!truth.effects.empty()) {
        const NicheDensities z = log_densities(planted, effects.effect_sigma);
        for (const TrueEffect& effect : truth.effects)
            thin(effect, cells[effect.pair.index], z, seed, planted);
    }
    SimulatedCohort data{std::move(planted), std::move(truth)};
    if (parameters.beta_ct != 0) plant_flat_response(parameters, cells[data.truth.pair.index], seed, data);
    return data;
}

}  // namespace spide
