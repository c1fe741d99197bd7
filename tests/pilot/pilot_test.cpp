#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "spide/numerics/parallel.hpp"
#include "spide/pilot/power.hpp"
#include "spide/stats/summary.hpp"
#include "support/input_error.hpp"
#include "support/poisson_slopes.hpp"

namespace spide::test {
namespace {

/// Six patients, whose genes all have a mean of 2 and a ψ of 0.25.
CohortParameters pilot_tissue() {
    CohortParameters p;
    p.n_samples = 6;
    p.n_per = 450;
    p.layout = Layout::patches;
    p.n_genes = p.n_housekeeping = 300;
    p.n_markers = p.n_planted = p.n_flat = 0;
    p.housekeeping_min = p.housekeeping_max = 2;
    p.bcv_floor = 0.5;
    p.bcv_scale = p.beta = p.sample_sd = p.gene_slope_spread = 0;
    return p;
}

Pilot pilot_of(Cohort cohort) {
    return Pilot(std::make_shared<const Cohort>(std::move(cohort)));
}

Pilot pilot_of(const CohortParameters& parameters, std::uint64_t seed = 1) {
    return pilot_of(simulate_cohort(parameters, {seed}).cohort);
}

PilotParameters of_a_and_b() {
    PilotParameters p;
    p.counted = p.planted.effects.effect_index = {"A"};
    p.planted.effects.effect_niche = {"B"};
    p.planted.effects.effect_pool = 1;
    return p;
}

/// The root mean squares of own_sd and programme_sd over some pilots.
std::pair<double, double> learned_sds(const CohortParameters& tissue) {
    constexpr int n_pilots = 8;
    double own = 0;
    double programmes = 0;
    for (std::uint64_t seed = 1; seed <= n_pilots; ++seed) {
        const Likeness likeness = pilot_of(tissue, seed).likeness(of_a_and_b(), {seed});
        own += std::pow(likeness.own_sd, 2) / n_pilots;
        programmes += std::pow(likeness.programme_sd, 2) / n_pilots;
    }
    return {std::sqrt(own), std::sqrt(programmes)};
}

TEST(Pilot, DoesNotTakeCountingNoiseForVariation) {
    // A patient's slope has a standard error of about 0.25.
    const auto [own, programmes] = learned_sds(pilot_tissue());

    EXPECT_LT(std::hypot(own, programmes), 0.06);
}

TEST(Pilot, TellsAGenesOwnVariationFromThatOfProgrammes) {
    CohortParameters tissue = pilot_tissue();
    tissue.gene_slope_sd = 0.2;
    const auto [alone, none] = learned_sds(tissue);
    tissue.module_sd = 0.3;
    tissue.module_sizes = {60, 60};

    const auto [own, programmes] = learned_sds(tissue);

    EXPECT_NEAR(alone, 0.2, 0.02);
    EXPECT_LT(none, 0.04);
    EXPECT_NEAR(own, 0.2, 0.03);
    // Loadings are uniform from 0.5 to 1.5. The two programmes' 80 degrees of freedom leave an error of
    // 0.016.
    EXPECT_NEAR(programmes, 0.3 * std::sqrt(0.4 * 13 / 12), 0.04);
}

TEST(Pilot, ADifferenceBetweenItsConditionsIsNoVariation) {
    CohortParameters tissue = pilot_tissue();
    tissue.effects = {.effect = 1.5, .effect_down = 0.5, .effect_pool = 1, .n_responsive = 100};
    Cohort cohort = simulate_cohort(tissue, {3}).cohort;
    const Likeness blind = pilot_of(cohort).likeness(of_a_and_b(), {1});
    for (Sample& sample : cohort.samples) sample.stratum = sample.responder ? 1 : 0;

    const Likeness told = pilot_of(cohort).likeness(of_a_and_b(), {1});

    EXPECT_GT(std::hypot(blind.own_sd, blind.programme_sd), 0.3);
    EXPECT_LT(std::hypot(told.own_sd, told.programme_sd), 0.12);
}

TEST(Pilot, ItsCohortsAreLikeIt) {
    CohortParameters tissue = pilot_tissue();
    tissue.level_sd = 0.7;
    tissue.gene_slope_sd = 0.5;

    const auto [pilot, simulated, n_programmes, own, shared] = pilot_of(tissue).likeness(of_a_and_b(), {2});

    EXPECT_NEAR(median(pilot.means), 2, 0.25);
    EXPECT_NEAR(median(pilot.dispersions), 0.25, 0.03);
    for (const auto trait : {&PilotTraits::means, &PilotTraits::dispersions, &PilotTraits::slope_scatter}) {
        for (const double share : {0.25, 0.5, 0.75})
            EXPECT_NEAR(quantile(simulated.*trait, share) / quantile(pilot.*trait, share), 1, 0.15) << share;
    }
}

TEST(Pilot, PlantsEffectsInTheUnitOfTheEstimate) {
    PilotParameters parameters = of_a_and_b();
    parameters.n_samples = 24;
    parameters.planted.effects.effect = 0.6;
    parameters.planted.effects.effect_down = 0.5;
    parameters.planted.effects.n_responsive = 60;

    const auto [cohort, truth] = pilot_of(pilot_tissue()).simulate(parameters, {5});

    ASSERT_EQ(truth.effects.size(), 60);
    EXPECT_EQ(std::ranges::count(cohort.samples, true, &Sample::responder), 12);
    expect_unbiased(recovery_errors(cohort, truth.effects, 50), 0.08);
}

TEST(Pilot, PlantsAFlatResponse) {
    PilotParameters parameters = of_a_and_b();
    parameters.planted.beta_ct = 1;

    const auto [cohort, truth] = pilot_of(pilot_tissue()).simulate(parameters, {5});

    std::array<std::array<std::vector<double>, 2>, 2> counts;
    for (std::size_t i = 0; const Cell& cell : cohort.cells) {
        for (std::size_t gene = 0; gene < 300 && cell.type == 0; ++gene) {
            counts[truth.genes[gene].effect == GeneEffect::flat][cohort.samples[cell.sample].responder]
                .push_back(cohort.counts.at(gene, i));
        }
        ++i;
    }
    EXPECT_NEAR(std::log(mean(counts[0][1]) / mean(counts[0][0])), 0, 0.05);
    EXPECT_NEAR(std::log(mean(counts[1][1]) / mean(counts[1][0])), 1, 0.05);
}

TEST(Pilot, OtherNumbersOfCellsKeepItsDensity) {
    const Pilot pilot = pilot_of(pilot_tissue());
    const auto total_density = [](const Cohort& cohort) {
        return 3 * mean(niche_densities(cohort, 50).values);
    };
    PilotParameters parameters = of_a_and_b();

    for (const std::size_t n_per : {200U, 450U, 1100U}) {
        parameters.n_per = n_per;
        const Cohort cohort = pilot.simulate(parameters, {n_per}).cohort;

        EXPECT_EQ(cohort.cells.size(), 16 * n_per);
        EXPECT_NEAR(total_density(cohort) / total_density(pilot.cohort()), 1, 0.05) << n_per;
    }
}

TEST(Pilot, ATypesCountsDependOnNeitherThreadsNorOtherTypes) {
    CohortParameters tissue = pilot_tissue();
    tissue.module_sd = 0.3;
    const std::size_t n_threads = thread_count();
    PilotParameters parameters = of_a_and_b();
    parameters.n_samples = 7;
    set_thread_count(1);
    const Cohort one = pilot_of(tissue).simulate(parameters, {9}).cohort;
    set_thread_count(3);
    parameters.counted = {};

    const Cohort all = pilot_of(tissue).simulate(parameters, {9}).cohort;

    set_thread_count(n_threads);
    std::vector<double> others;
    for (std::size_t i = 0; const Cell& cell : all.cells) {
        for (std::size_t gene = 0; gene < 300; ++gene) {
            ASSERT_EQ(one.counts.at(gene, i), cell.type == 0 ? all.counts.at(gene, i) : 0);
            if (cell.type != 0) others.push_back(all.counts.at(gene, i));
        }
        ++i;
    }
    EXPECT_NEAR(mean(others), 2, 0.1);
}

TEST(Pilot, OneThatCannotShowVariationNeedsItGiven) {
    CohortParameters few = pilot_tissue();
    few.n_samples = 3;
    CohortParameters faint = pilot_tissue();
    faint.housekeeping_min = faint.housekeeping_max = 0.02;
    PilotParameters parameters = of_a_and_b();

    EXPECT_TRUE(refuses([&] { return pilot_of(few).simulate(parameters, {1}); }, "too small to show"));
    EXPECT_TRUE(refuses([&] { return pilot_of(faint).simulate(parameters, {1}); }, "too faint to show"));

    parameters.planted.effects.effect_sigma = 0.05;
    EXPECT_TRUE(refuses([&] { return pilot_of(few).simulate(parameters, {1}); }, "sigma"));

    parameters = of_a_and_b();
    parameters.gene_slope_sd = 0.25;
    parameters.n_samples = 12;
    const Pilot larger = pilot_of(pilot_of(few).simulate(parameters, {1}).cohort);
    EXPECT_NEAR(larger.likeness(of_a_and_b(), {1}).own_sd, 0.25, 0.03);
    EXPECT_EQ(pilot_of(faint).simulate(parameters, {1}).cohort.samples.size(), 12);
}

TEST(Pilot, PatientsMayLackTheIndexOrTheNiche) {
    Cohort cohort = simulate_cohort(pilot_tissue(), {4}).cohort;
    for (Cell& cell : cohort.cells) {
        if (cell.sample == cell.type) cell.type = 2;
    }
    const Pilot pilot = pilot_of(cohort);

    const Likeness likeness = pilot.likeness(of_a_and_b(), {1});
    const double lacking = PowerFormula(pilot, of_a_and_b(), 0.05).needed(0.8);

    EXPECT_LT(std::hypot(likeness.own_sd, likeness.programme_sd), 0.1);
    const double whole = PowerFormula(pilot_of(pilot_tissue(), 4), of_a_and_b(), 0.05).needed(0.8);
    EXPECT_GT(lacking, whole + 0.1);
    EXPECT_LT(lacking, whole + 1.5);
}

constexpr PowerFormula::Setting thirty_of_600{600, 30, 0, 0.05};

TEST(PowerFormula, IsTheTextbooksForGenesThatAreAlike) {
    const PowerFormula formula({0.5}, {}, thirty_of_600);

    // 24 true calls allow 24 / 19 false ones, at |z| > 3.07500; and Φ(0.84162) = 0.8.
    const double strength = std::log(std::pow(3.07500 + 0.84162, 2) / 0.5);
    EXPECT_NEAR(formula.needed(0.8), strength, 1e-4);
    EXPECT_NEAR(formula.recall(strength), 0.8, 1e-4);
    EXPECT_NEAR(patients_for(strength_of(0.5, 28), 0.5), 28, 1e-9);
    EXPECT_NEAR(effect_for(strength_of(0.5, 28), 28), 0.5, 1e-9);
}

TEST(PowerFormula, FollowsTheSimulationsAndWidensByTheJackknife) {
    const PowerFormula sure({0.5}, {}, thirty_of_600);
    const PowerFormula unsure({0.5}, {{0.5 * std::exp(-0.1)}, {0.5}, {0.5 * std::exp(0.1)}}, thirty_of_600);
    std::vector<SimulatedRecall> points;
    for (const double recall : {0.4, 0.8, 0.9}) points.push_back({sure.needed(recall) + 0.7, recall, 1e-4});
    points.push_back({20, 1, 1e-4});

    const Ranged reached = unsure.reach(0.8, points);
    const Ranged recall = unsure.range_of(points[1]);

    // The jackknife's standard error is √(2/3 · 0.02), and t is 4.3027.
    const double margin = 4.3027 * std::sqrt(0.04 / 3);
    EXPECT_NEAR(reached.value, sure.needed(0.8) + 0.7, 1e-6);
    EXPECT_NEAR(reached.high - reached.value, margin, 1e-3);
    EXPECT_NEAR(recall.low, sure.recall(sure.needed(0.8) - margin), 1e-3);
    EXPECT_NEAR(sure.range_of({0, 0.5, 0.1}).high, 0.5 + 0.196, 1e-3);
}

TEST(PowerFormula, KnowsWhatMoreCellsWouldBring) {
    PilotParameters parameters = of_a_and_b();
    const Pilot pilot = pilot_of(pilot_tissue());
    const auto gain_of_more_cells = [&](double sd) {
        parameters.gene_slope_sd = sd;
        parameters.n_per = 450;
        const double before = PowerFormula(pilot, parameters, 0.05).needed(0.8);
        parameters.n_per = 1800;
        return std::exp(before - PowerFormula(pilot, parameters, 0.05).needed(0.8));
    };

    EXPECT_NEAR(gain_of_more_cells(1e-3), 4, 0.01);
    EXPECT_NEAR(gain_of_more_cells(3), 1, 0.05);
    EXPECT_LT(PowerFormula(pilot, parameters, 0.05).counting_share(), 0.01);
}

}  // namespace
}  // namespace spide::test
