#include "spide/simulate/cohort.hpp"

#include <algorithm>
#include <cmath>

#include "simulate/cohorts.hpp"
#include "spide/error.hpp"
#include "spide/stats/summary.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

CohortParameters small() {
    return {.n_samples = 6,
            .n_per = 101,
            .n_genes = 150,
            .n_markers = 20,
            .n_housekeeping = 30,
            .n_planted = 10,
            .n_flat = 5};
}

TEST(CohortSimulator, LaysOutCategoriesAndEffectsInOrder) {
    auto parameters = small();
    parameters.layout = Layout::multiniche;
    parameters.beta_ct = 1;
    parameters.min_total = 0;

    const auto [cohort, truth] = simulate_cohort(parameters, Seed{1});

    std::string effects;
    for (const GeneTruth& gene : truth.genes) effects += "-pf"[static_cast<int>(gene.effect)];
    const std::string block = "ppppppppppfffff";
    EXPECT_EQ(effects,
              block + std::string(65, '-') + block + std::string(15, '-') + block + std::string(25, '-'));
    EXPECT_EQ(cohort.types, (std::vector<std::string>{"A", "B", "C", "D"}));
    EXPECT_EQ(truth.genes[79].marker_of, 3U);
    EXPECT_EQ(truth.genes[80].category, GeneCategory::housekeeping);
    EXPECT_EQ(truth.genes[110].category, GeneCategory::background);
    EXPECT_DOUBLE_EQ(truth.genes[0].psi, std::pow(0.3 + 1 / std::sqrt(truth.genes[0].mean), 2));
    EXPECT_TRUE(cohort.samples[0].responder && !cohort.samples[1].responder);
}

TEST(CohortSimulator, NicheCellsFollowThePotentialInEveryLayout) {
    for (const Layout layout : {Layout::gradient, Layout::clustered, Layout::random, Layout::multiniche}) {
        auto parameters = small();
        parameters.layout = layout;
        parameters.n_per = 3000;

        const auto [cohort, truth] = simulate_cohort(parameters, Seed{2});

        // Each sum has mean 0 and a variance below the number of cells.
        std::array<double, 3> sums{};
        for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
            const std::uint32_t type = cohort.cells[i].type;
            const double residual = (type == 1) - (0.1 + 0.75 * truth.potential[i]);
            sums = {sums[0] + 2 * residual, sums[1] + 2 * residual * truth.potential[i],
                    sums[2] + (type == 0) - (type >= 2)};
        }
        for (const double sum : sums) EXPECT_LT(std::abs(sum), 4 * std::sqrt(cohort.cells.size()));
        EXPECT_NEAR(std::ranges::max(truth.potential), layout == Layout::random ? 0.5 : 1, 1e-3);
    }
}

TEST(CohortSimulator, CountsHaveTheStatedMeans) {
    auto parameters = small();
    parameters.n_per = 2000;
    parameters.sample_sd = 0;
    parameters.beta_ct = 0.7;
    parameters.background_min = parameters.background_max = 0.05;

    const auto [cohort, truth] = simulate_cohort(parameters, Seed{3});

    std::vector<double> z;
    for (std::size_t g = 0; g < truth.genes.size(); ++g) {
        const GeneTruth& gene = truth.genes[g];
        double residual = 0;
        double spread = 0;
        for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
            const Cell& cell = cohort.cells[i];
            double mu = gene.marker_of.value_or(cell.type) == cell.type ? gene.mean : 0.05;
            if (cell.type == 0 && cell.sample % 2 == 0) {
                mu *= std::exp(std::array{0.0, 2 * cell.x / 500, 0.7}[static_cast<std::size_t>(gene.effect)]);
            }
            residual += cohort.counts.at(g, i) - mu;
            spread += mu + mu * mu * ((1 + gene.psi) * std::exp(0.04) - 1);
        }
        z.push_back(residual / std::sqrt(spread));
    }
    // The genes share library sizes, which moves them all by about 0.1.
    EXPECT_NEAR(mean(z), 0, 0.5);
    EXPECT_NEAR(standard_deviation(z), 1, 4 / std::sqrt(2.0 * 150));
}

TEST(CohortSimulator, SampleInterceptsAndLibrarySizesHaveTheStatedSpread) {
    CohortParameters parameters{
        .n_samples = 8, .n_per = 200, .n_genes = 200, .n_markers = 0, .n_housekeeping = 200, .n_planted = 0};
    parameters.housekeeping_min = parameters.housekeeping_max = 30;

    const Cohort cohort = simulate_cohort(parameters, Seed{4}).cohort;

    std::vector<double> by_sample(200 * 8);
    std::vector<double> by_cell(1600);
    for (std::size_t g = 0; g < 200; ++g) {
        for (std::size_t i = 0; i < 1600; ++i) {
            by_sample[g * 8 + cohort.cells[i].sample] += cohort.counts.at(g, i);
            by_cell[i] += cohort.counts.at(g, i);
        }
    }
    for (double& total : by_sample) total = std::log(total);
    for (double& total : by_cell) total = std::log(total);
    // Four standard errors; the totals' own noise adds 0.001 and 0.007.
    EXPECT_NEAR(standard_deviation(by_sample), 0.501, 0.035);
    EXPECT_NEAR(standard_deviation(by_cell), 0.207, 0.015);
}

TEST(CohortSimulator, DropsFaintGenesUnlessPlantedAndKeepsTheOthersCounts) {
    auto parameters = small();
    parameters.min_total = 0;
    const auto [whole, truth] = simulate_cohort(parameters, Seed{5});
    parameters.min_total = 40;

    const Cohort filtered = simulate_cohort(parameters, Seed{5}).cohort;

    std::vector<std::size_t> kept;
    for (std::size_t gene = 0; gene < whole.genes.size(); ++gene) {
        std::size_t total = 0;
        for (std::size_t cell = 0; cell < whole.cells.size(); ++cell) total += whole.counts.at(gene, cell);
        if (total >= 40 || truth.genes[gene].effect == GeneEffect::planted) kept.push_back(gene);
    }
    ASSERT_LT(kept.size(), whole.genes.size());
    ASSERT_EQ(filtered.genes.size(), kept.size());
    for (std::size_t i = 0; i < kept.size(); ++i) {
        EXPECT_EQ(filtered.genes[i], whole.genes[kept[i]]);
        for (std::size_t cell = 0; cell < whole.cells.size(); ++cell) {
            ASSERT_EQ(filtered.counts.at(i, cell), whole.counts.at(kept[i], cell));
        }
    }
}

TEST(CohortSimulator, AnEffectOfSizeZeroIsNoEffect) {
    auto parameters = small();
    parameters.beta = 0;
    parameters.stress_share = 1;
    parameters.spillover = 0.3;

    const Truth truth = simulate_cohort(parameters, Seed{5}).truth;

    ASSERT_FALSE(truth.genes.empty());
    for (std::size_t gene = 0; gene < truth.genes.size(); ++gene) {
        EXPECT_EQ(truth.genes[gene].effect, GeneEffect::none);
        EXPECT_EQ(truth.genes[gene].stress, StressEffect::none);
        for (const TypePair pair : {TypePair{0, 1}, {0, 2}, {1, 0}})
            EXPECT_EQ(truth.verdict(gene, pair), Verdict::false_call);
    }
}

TEST(CohortSimulator, TheFilterSparesThePlantedPlacesAtAnyBeta) {
    auto parameters = small();
    parameters.min_total = 1'000'000;
    const auto planted = simulate_cohort(parameters, Seed{5}).cohort.genes;
    parameters.beta = 0;

    const auto unplanted = simulate_cohort(parameters, Seed{5}).cohort.genes;

    EXPECT_EQ(planted.size(), 30U);
    EXPECT_EQ(unplanted, planted);
}

TEST(CohortSimulator, TypeNamesStaySortedPastTheAlphabet) {
    auto parameters = small();
    parameters.n_types = 40;
    parameters.n_markers = parameters.n_planted = 1;

    EXPECT_TRUE(std::ranges::is_sorted(simulate_cohort(parameters, Seed{6}).cohort.types));
}

TEST(CohortSimulator, RefusesParametersThatDoNotFitTogether) {
    std::vector bad(5, small());
    bad[0].n_genes = 89;
    bad[1].n_planted = 21;
    bad[2].marker_min = 1;
    bad[3].niche_gain = 0.95;
    bad[4].beta_ct = 1;
    bad[4].n_flat = 11;

    for (const auto& parameters : bad) EXPECT_THROW(check_consistent(parameters), InputError);
}

TEST(CohortSimulator, GivesTheSameBitsEverywhere) {
    test::expect_same_bits_everywhere(
        [] { return test::all_counts(simulate_cohort(small(), Seed{7}).cohort); });
}

// If this fails, stored results describe other data: raise cohort_simulator_version, then record the new
// value.
TEST(CohortSimulator, KeepsTheDataOfItsVersion) {
    if (simd_target() == "scalar") GTEST_SKIP() << "this CPU has no fused multiply-add";
    std::uint64_t checksum = 0;

    for (const Layout layout : {Layout::gradient, Layout::clustered, Layout::random, Layout::multiniche}) {
        auto parameters = small();
        parameters.layout = layout;
        parameters.beta = 5;
        parameters.beta_ct = 1;
        for (const auto count : test::all_counts(simulate_cohort(parameters, Seed{8}).cohort))
            checksum = checksum * 31 + count;
    }

    EXPECT_EQ(std::pair(cohort_simulator_version, checksum),
              std::pair(1, std::uint64_t{9509246024627000646U}));
}

}  // namespace
}  // namespace spide
