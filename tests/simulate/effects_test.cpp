#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "simulate/cohorts.hpp"
#include "simulate/dependence.hpp"
#include "simulate/effects.hpp"
#include "spide/niche/log_densities.hpp"
#include "spide/simulate/true_effects.hpp"
#include "spide/stats/summary.hpp"
#include "support/input_error.hpp"
#include "support/poisson_slopes.hpp"

namespace spide {
namespace {

constexpr Seed seed{41};

using Pairs = std::vector<TypePair>;

/// "c" is the first type to stand in for no name, then "a".
EffectPairs pairs_for(const EffectParameters& parameters) {
    return effect_pairs(parameters, std::vector<std::string>{"a", "b", "c"},
                        std::vector<std::uint32_t>{2, 0, 1});
}

/// Of 3,000 genes, the last are the brightest in "c", and the first in the other types.
std::vector<TrueEffect> drawn(const EffectParameters& parameters) {
    const auto levels = [](std::uint32_t type) {
        std::vector<double> of_genes(3000);
        for (double gene = 0; double& level : of_genes) level = type == 2 ? gene++ : -gene++;
        return of_genes;
    };
    return draw_effects(parameters, pairs_for(parameters), levels, seed);
}

TEST(Effects, NamesChooseThePairs) {
    EXPECT_EQ(pairs_for({}).main, (Pairs{{2, 0}}));
    EXPECT_EQ(pairs_for({}).other, (Pairs{{0, 1}, {0, 2}, {1, 0}, {1, 2}, {2, 1}}));
    EXPECT_EQ(pairs_for({.effect_index = {"b"}}).main, (Pairs{{1, 2}}));
    EXPECT_EQ(pairs_for({.effect_niche = {"c"}}).main, (Pairs{{0, 2}}));
    EXPECT_EQ(pairs_for({.effect_index = {"a", "b"}, .effect_niche = {"b", "c"}}).main,
              (Pairs{{0, 1}, {0, 2}, {1, 2}}));
    EXPECT_EQ(pairs_for({.other_index = {"c"}}).other, (Pairs{{2, 1}}));
}

TEST(Effects, RefusesNamesThatMakeNoPair) {
    const auto refuses = [](const EffectParameters& parameters, std::string_view message) {
        return test::refuses([&] { return pairs_for(parameters); }, message);
    };

    EXPECT_TRUE(refuses({.other_niche = {"T"}}, R"(other_niche names the type "T")"));
    EXPECT_TRUE(refuses({.effect_index = {"a"}, .effect_niche = {"a"}}, "Name two types"));
    EXPECT_TRUE(refuses({.n_other = 1, .other_index = {"c"}, .other_niche = {"a"}}, "set n_other to 0"));
}

TEST(Effects, AreDealtOutEvenlyToBrightGenesOfTheirOwn) {
    const auto effects = drawn({.effect = 1, .n_responsive = 300, .n_other = 503});

    std::map<TypePair, int> counts;
    std::set<std::uint32_t> genes;
    for (const auto& [gene, pair, effect] : effects) {
        ++counts[pair];
        genes.insert(gene);
        EXPECT_TRUE(pair.index == 2 ? gene >= 2000 : gene < 1000);
        EXPECT_EQ(effect, 1);
    }
    EXPECT_EQ(genes.size(), 803U);
    EXPECT_EQ((counts[{2, 0}]), 300);
    for (const TypePair pair : pairs_for({}).other) EXPECT_TRUE(counts[pair] == 100 || counts[pair] == 101);
}

TEST(Effects, HaveTheStatedSizesAndSignsEvenInEveryGene) {
    const auto effects = drawn(
        {.effect = 0.8, .effect_spread = 0.5, .effect_down = 0.2, .n_responsive = 2000, .n_other = 1000});

    std::vector<double> sizes;
    double n_down = 0;
    for (const TrueEffect& each : effects) {
        sizes.push_back(std::abs(each.effect));
        n_down += each.effect < 0 ? 1 : 0;
    }
    EXPECT_EQ(truth_of_effects(effects, 3000).effects.size(), 3000U);
    EXPECT_NEAR(std::ranges::min(sizes), 0.4, 0.003);
    EXPECT_NEAR(std::ranges::max(sizes), 1.2, 0.003);
    EXPECT_NEAR(n_down, 600, 4 * std::sqrt(3000 * 0.16));
    EXPECT_TRUE(drawn({.effect = 0, .n_other = 5}).empty());
}

TEST(Effects, AModuleRespondsByItsLoadings) {
    auto parameters = test::bright_patches();
    parameters.effects.effect = 0.8;
    parameters.effect_module = 3;

    const Truth truth = simulate_cohort(parameters, seed).truth;

    const auto loadings = module_loadings(parameters, seed, 2);
    ASSERT_EQ(truth.effects.size(), 60U);
    for (const auto& each : truth.effects)
        EXPECT_EQ(each, (TrueEffect{each.gene, {0, 1}, 0.8 * loadings[each.gene]}));
}

TEST(Effects, FollowTheirGenesThroughTheFilter) {
    auto parameters = test::bright_patches();
    parameters.effects = {.effect = 1, .effect_spread = 0.5, .n_responsive = 5, .n_other = 4};
    const auto whole = simulate_cohort(parameters, seed);
    parameters.min_total = 100'000'000;

    const auto [cohort, truth] = simulate_cohort(parameters, seed);

    ASSERT_EQ(cohort.genes.size(), 9U);
    for (std::uint32_t i = 0; i < 9; ++i) {
        const TrueEffect& before = whole.truth.effects.at(i);
        EXPECT_EQ(cohort.genes[i], whole.cohort.genes[before.gene]);
        EXPECT_EQ(truth.effects.at(i), (TrueEffect{i, before.pair, before.effect}));
    }
}

TEST(Truth, AListMakesItsTripletsTrueAndAllOthersFalse) {
    Truth truth = truth_of_effects({{3, {2, 0}, 1}, {1, {0, 1}, -2}, {2, {0, 1}, 0}, {1, {2, 0}, 0.5}}, 4);
    truth.spillover = true;

    std::string verdicts;
    for (std::size_t gene = 0; gene < 4; ++gene) {
        for (const TypePair pair : {TypePair{0, 1}, {2, 0}, {2, 1}})
            verdicts += "ft-"[static_cast<int>(truth.verdict(gene, pair))];
        verdicts += truth.genes[gene].responds() ? "! " : " ";
    }
    EXPECT_EQ(verdicts, "fff ttf! fff ftf! ");
    EXPECT_EQ(truth.pair, (TypePair{2, 0}));
    EXPECT_EQ(true_effects({}, truth, 20),
              (std::vector<TrueEffect>{{1, {0, 1}, -2}, {1, {2, 0}, 0.5}, {3, {2, 0}, 1}}));
}

TEST(Truth, AnEmptyListKeepsItsPairAndAFaultyOneIsRefused) {
    EXPECT_EQ(truth_of_effects({}, 2, {3, 1}).pair, (TypePair{3, 1}));
    EXPECT_THROW(static_cast<void>(truth_of_effects({{2, {0, 1}, 1}}, 2)), std::logic_error);
    EXPECT_THROW(static_cast<void>(truth_of_effects({{1, {0, 1}, 1}, {1, {0, 1}, 2}}, 2)), std::logic_error);
}

TEST(Truth, ThePairFollowsTheEffectsUnlessBetaIsPlanted) {
    CohortParameters parameters{
        .n_per = 5, .n_genes = 80, .n_markers = 5, .n_housekeeping = 5, .n_planted = 5, .beta = 0};
    parameters.effects.effect_index = {"C"};
    const auto pair = [&] { return simulate_cohort(parameters, seed).truth.pair; };

    EXPECT_EQ(pair(), (TypePair{2, 0}));
    parameters.effects.effect = 1;
    EXPECT_EQ(pair(), (TypePair{2, 0}));
    parameters.beta = 2;
    EXPECT_EQ(pair(), (TypePair{0, 1}));
}

TEST(TrueEffects, AFieldThatIsLinearInTheDensitiesGivesItsSlopes) {
    auto [cohort, truth] = simulate_cohort(test::bright_patches(), seed);
    const NicheDensities z = log_densities(cohort, 30);
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const std::uint32_t sample = cohort.cells[i].sample;
        truth.potential[i] = sample + 5 * z.at(i, 0) + (sample % 2 == 0 ? 3 : 2) * z.at(i, 1) - z.at(i, 2);
    }
    truth.genes[4].on_potential = {0, 2};
    truth.genes[7].on_potential = {1, 1};
    truth.sigma = 30;
    truth.effects = {{4, {0, 2}, 0.5}};

    const auto effects = true_effects(cohort, truth, 30);

    const std::vector<TrueEffect> expected{{4, {0, 1}, 6}, {4, {0, 2}, -1.5}, {7, {0, 1}, 1}};
    ASSERT_EQ(effects.size(), expected.size());
    for (std::size_t i = 0; i < effects.size(); ++i) {
        EXPECT_EQ(std::pair(effects[i].gene, effects[i].pair), std::pair(expected[i].gene, expected[i].pair));
        EXPECT_NEAR(effects[i].effect, expected[i].effect, 1e-10);
    }
}

TEST(TrueEffects, AFlatPotentialOrASizeOfZeroGivesNone) {
    CohortParameters flat{.n_per = 50,
                          .layout = Layout::random,
                          .n_genes = 80,
                          .n_markers = 5,
                          .n_housekeeping = 5,
                          .n_planted = 5};
    auto zero = flat;
    zero.layout = Layout::gradient;
    zero.beta = 0;

    for (const auto& parameters : {flat, zero}) {
        const auto [cohort, truth] = simulate_cohort(parameters, seed);
        EXPECT_TRUE(true_effects(cohort, truth, 50).empty());
    }
}

/// Against a Poisson regression at the bandwidth `sigma`, on the true triplets.
void expect_recovered(const CohortParameters& parameters, double sigma, double resolution) {
    const auto [cohort, truth] = simulate_cohort(parameters, seed);
    auto effects = true_effects(cohort, truth, sigma);
    std::erase_if(effects, [&known = truth](const TrueEffect& each) {
        return known.verdict(each.gene, each.pair) != Verdict::true_call;
    });
    test::expect_unbiased(test::recovery_errors(cohort, effects, sigma), resolution);
}

TEST(TrueEffects, PlantedSlopesAreRecoveredWithoutBias) {
    auto parameters = test::bright_patches();
    parameters.effects = {
        .effect = 0.85, .effect_spread = 0.4, .effect_down = 0.5, .n_responsive = 60, .n_other = 60};

    expect_recovered(parameters, 50, 0.035);
}

TEST(TrueEffects, SoAreTheyOverStagesAndAtAnotherBandwidth) {
    auto parameters = test::bright_patches();
    parameters.effects = {.effect = 0.5, .effect_down = 0.5, .effect_sigma = 70, .n_responsive = 120};
    expect_recovered(parameters, 40, 0.035);

    parameters.n_samples = 24;
    parameters.n_per = 150;
    parameters.n_stages = 3;
    parameters.paired = true;
    expect_recovered(parameters, 70, 0.05);
}

TEST(TrueEffects, SoAreThoseThatFollowThePotentialOrZeta) {
    auto parameters = test::bright_patches();
    parameters.layout = Layout::gradient;
    parameters.stress_share = 1;
    auto on_zeta = parameters;
    on_zeta.beta_density = 0.5;
    parameters.beta_reversing = 0.5;

    expect_recovered(parameters, 50, 0.035);
    expect_recovered(on_zeta, 50, 0.035);
}

}  // namespace
}  // namespace spide
