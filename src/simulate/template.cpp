#include "spide/simulate/template.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "simulate/effects.hpp"
#include "spide/error.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

/// The conditions are thinned in opposite directions, so that neither loses more counts.
constexpr std::array<double, 2> scores{-0.5, 0.5};

using CellsByType = std::vector<std::vector<std::uint32_t>>;

CellsByType cells_by_type(const Cohort& cohort) {
    CellsByType cells(cohort.types.size());
    for (std::uint32_t i = 0; i < cohort.cells.size(); ++i) cells[cohort.cells[i].type].push_back(i);
    return cells;
}

/// The samples of each.
std::map<std::uint32_t, std::vector<std::size_t>> strata_of(std::span<const Sample> samples) {
    std::map<std::uint32_t, std::vector<std::size_t>> strata;
    for (std::size_t i = 0; i < samples.size(); ++i) strata[samples[i].stratum].push_back(i);
    return strata;
}

/// Makes all the checks on the way.
EffectPairs checked_pairs(const Cohort& cohort, const CellsByType& cells, const TemplateParameters& all) {
    const EffectParameters& parameters = all.effects;
    if (strata_of(cohort.samples).size() == cohort.samples.size()) {
        throw InputError(
            fmt::format("the template has {}, so there are no two to compare. Cut it into blocks.",
                        cohort.samples.size() == 1 ? "one sample" : "one sample in each stratum"));
    }
    if (cohort.types.size() < 2)
        throw InputError("the template has one cell type, but a niche needs a second. Read finer types.");
    check_enough_genes(parameters, cohort.counts.n_genes());
    const std::size_t n_effects = parameters.effect == 0 ? 0 : parameters.n_responsive + parameters.n_other;
    if (all.beta_ct != 0 && n_effects + all.n_flat > cohort.counts.n_genes())
        throw InputError(
            fmt::format("the template has only {} genes. Lower n_flat.", cohort.counts.n_genes()));

    std::vector<double> rarity(cells.size());
    std::ranges::transform(cells, rarity.begin(),
                           [](const auto& own) { return -static_cast<double>(own.size()); });
    const std::vector<std::size_t> commonest = ascending_order(rarity);
    return effect_pairs(parameters, cohort.types,
                        std::vector<std::uint32_t>(commonest.begin(), commonest.end()));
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
    std::vector<std::size_t> pool =
        brightest(gene_totals(cohort.counts, index_cells), parameters.effects.effect_pool,
                  data.truth.effects.size() + parameters.n_flat);
    std::erase_if(pool, [&](std::size_t gene) {
        return std::ranges::binary_search(data.truth.effects, gene, {}, &TrueEffect::gene);
    });
    const double chance = std::exp(-std::abs(parameters.beta_ct));
    for (const std::size_t place : Stream{seed, Purpose::effects, 1}.choose(pool.size(), parameters.n_flat)) {
        const auto gene = static_cast<std::uint32_t>(pool[place]);
        data.truth.genes[gene].effect = GeneEffect::flat;
        for (const std::uint32_t i : index_cells) {
            if (cohort.samples[cohort.cells[i].sample].responder == (parameters.beta_ct > 0)) continue;
            cohort.counts.set(gene, i,
                              thinned(cohort.counts.at(gene, i), chance, {seed, Purpose::thinning, gene, i}));
        }
    }
}

}  // namespace

void check_template(const Cohort& cohort, const TemplateParameters& parameters) {
    checked_pairs(cohort, cells_by_type(cohort), parameters);
}

SimulatedCohort plant_in_template(const Cohort& cohort, const TemplateParameters& parameters, Seed seed) {
    const EffectParameters& effects = parameters.effects;
    const CellsByType cells = cells_by_type(cohort);
    const EffectPairs pairs = checked_pairs(cohort, cells, parameters);
    const auto levels = [&](std::uint32_t type) { return gene_totals(cohort.counts, cells[type]); };
    Truth truth = truth_of_effects(draw_effects(effects, pairs, levels, seed), cohort.counts.n_genes(),
                                   pairs.main.front());
    truth.sigma = effects.effect_sigma;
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
