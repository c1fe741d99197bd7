#include "spide/simulate/template.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "simulate/cohorts.hpp"
#include "spide/simulate/true_effects.hpp"
#include "support/input_error.hpp"
#include "support/poisson_slopes.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

constexpr Seed seed{51};

/// Its genes have slopes of their own, as real ones do, and B is its commonest type.
const Cohort& tissue() {
    static const Cohort cohort = [] {
        auto parameters = test::bright_patches();
        parameters.layout = Layout::clustered;
        parameters.niche_base = 0.3;
        parameters.niche_gain = 0.6;
        parameters.common_slope_sd = 0.5;
        return simulate_cohort(parameters, seed).cohort;
    }();
    return cohort;
}

/// A cell in each sample, of the strata given.
Cohort with_strata(const std::vector<std::uint32_t>& strata) {
    Cohort cohort{{1, strata.size()}, {"g"}, {}, {}, {"a", "b"}};
    for (std::uint32_t i = 0; i < strata.size(); ++i) {
        cohort.cells.push_back({0, 0, i, i % 2});
        cohort.samples.push_back({"s", true, strata[i]});
    }
    return cohort;
}

TEST(Blocks, EachSectionIsCutIntoColumnsAndThoseIntoRows) {
    Cohort cohort{{}, {}, {}, {{"left", true, 3}}, {"a"}};
    cohort.cells = {{9, 1},          {1, 5},          {2, 3},          {7, 8},         {8, 9},
                    {0, 0, 0, 0, 1}, {1, 1, 0, 0, 1}, {0, 1, 0, 0, 1}, {1, 0, 0, 0, 1}};
    cohort.sample_columns = {{"age", SampleColumn::Numbers{50}}};

    const Cohort cut = cut_into_blocks(cohort, {2, 2});

    std::string samples;
    for (const Cell& cell : cut.cells) samples += std::to_string(cell.sample + 10 * cell.section);
    EXPECT_EQ(samples, "210334756");
    ASSERT_EQ(cut.samples.size(), 8U);
    EXPECT_EQ(cut.samples[7].name, "left_block8");
    EXPECT_EQ(cut.samples[7].stratum, 3U);
    EXPECT_TRUE(cut.sample_columns.empty());
}

TEST(Blocks, HaveEvenSizesAndKeepTheCounts) {
    const Cohort cut = cut_into_blocks(tissue(), {7, 3});

    std::vector<int> sizes(cut.samples.size());
    for (const Cell& cell : cut.cells) ++sizes[cell.sample];
    EXPECT_EQ(sizes.size(), 8U * 21);
    EXPECT_EQ(std::ranges::min(sizes), 14);
    EXPECT_EQ(std::ranges::max(sizes), 15);
    EXPECT_TRUE(test::all_counts(cut) == test::all_counts(tissue()));
}

TEST(Template, LabelsAreBalancedInEachStratumAndOverallAndEquallyLikely) {
    const Cohort cohort = with_strata({5, 5, 5, 5, 2, 2, 2, 9, 9, 9, 4});
    std::vector<double> n_tested(cohort.samples.size());

    for (std::uint64_t draw = 0; draw < 400; ++draw) {
        const auto samples = plant_in_template(cohort, {}, {draw}).cohort.samples;

        std::map<std::uint32_t, int> excess;
        int total = 0;
        for (std::size_t i = 0; i < samples.size(); ++i) {
            excess[samples[i].stratum] += samples[i].responder ? 1 : -1;
            total += samples[i].responder ? 1 : -1;
            n_tested[i] += samples[i].responder ? 1 : 0;
        }
        for (const auto& [stratum, difference] : excess) ASSERT_LE(std::abs(difference), 1);
        ASSERT_EQ(std::abs(total), 1);
    }
    for (const double n : n_tested) EXPECT_NEAR(n, 200, 4 * 10);
}

TEST(Template, WithoutAnEffectOnlyTheLabelsChange) {
    const auto [cohort, truth] = plant_in_template(tissue(), {}, seed);

    EXPECT_TRUE(test::all_counts(cohort) == test::all_counts(tissue()));
    EXPECT_TRUE(true_effects(cohort, truth, 50).empty());
    EXPECT_EQ(truth.pair.index, 1U);
    EXPECT_EQ(truth.genes.size(), cohort.genes.size());
}

TEST(Template, ThinsOnlyTheIndexCellsOfBrightGenes) {
    const auto [cohort, truth] = plant_in_template(tissue(), {{.effect = 1, .effect_index = {"C"}}}, seed);

    ASSERT_EQ(truth.effects.size(), 30U);
    EXPECT_EQ(truth.pair, (TypePair{2, 1}));
    std::multimap<double, bool, std::greater<>> by_total;
    for (std::size_t gene = 0; gene < cohort.genes.size(); ++gene) {
        double total = 0;
        double lost = 0;
        for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
            const double before = tissue().counts.at(gene, i);
            const double change = before - cohort.counts.at(gene, i);
            ASSERT_TRUE(cohort.cells[i].type == 2 ? change >= 0 : change == 0);
            total += cohort.cells[i].type == 2 ? before : 0;
            lost += change;
        }
        EXPECT_EQ(lost > 0, truth.genes[gene].responds());
        by_total.emplace(total, lost > 0);
    }
    EXPECT_TRUE(std::none_of(std::next(by_total.begin(), 40), by_total.end(),
                             [](const auto& gene) { return gene.second; }));
}

TEST(Template, PlantedSlopesAreRecoveredWithoutBias) {
    const EffectParameters parameters{
        .effect = 1, .effect_spread = 0.4, .effect_down = 0.5, .n_responsive = 80, .n_other = 40};

    const auto [cohort, truth] = plant_in_template(tissue(), {parameters}, seed);

    test::expect_unbiased(test::recovery_errors(cohort, true_effects(cohort, truth, 50), 50), 0.05);
}

TEST(Template, RefusesWhatCannotBePlanted) {
    const auto refuses = [](const Cohort& cohort, const EffectParameters& parameters,
                            std::string_view message) {
        return test::refuses([&] { check_template(cohort, {parameters}); }, message);
    };
    Cohort one_type = with_strata({0, 0});
    one_type.types.pop_back();
    one_type.cells[1].type = 0;

    EXPECT_TRUE(
        refuses(with_strata({0}), {}, "one sample, so there are no two to compare. Cut it into blocks"));
    EXPECT_TRUE(refuses(with_strata({0, 1}), {}, "one sample in each stratum"));
    EXPECT_TRUE(refuses(one_type, {}, "one cell type"));
    EXPECT_TRUE(refuses(tissue(), {.effect = 1, .n_responsive = 121}, "only 120 genes. Lower n_responsive"));
    EXPECT_TRUE(refuses(tissue(), {.effect_index = {"Tumour"}}, R"(Choose from "A", "B", "C")"));
    EXPECT_TRUE(test::refuses([] { return cut_into_blocks(tissue(), {0, 2}); }, "at least one column"));
    EXPECT_TRUE(test::refuses(
        [] {
            return cut_into_blocks(tissue(), {43, 7});
        },
        R"("S1" has only 300 cells)"));
}

// If this fails, stored results describe other data: raise template_version, then record the new value.
TEST(Template, KeepsTheDataOfItsVersionEverywhere) {
    if (simd_target() == "scalar") GTEST_SKIP() << "this CPU has no fused multiply-add";
    const Cohort cut = cut_into_blocks(tissue(), {2, 1});
    const auto checksum = [&] {
        return test::checksum(
            plant_in_template(cut, {{.effect = 1, .effect_spread = 0.5, .effect_down = 0.5, .n_other = 5}},
                              seed)
                .cohort);
    };

    test::expect_same_bits_everywhere(checksum);
    EXPECT_EQ(std::pair(template_version, checksum()), std::pair(1, std::uint64_t{1084138015647046212U}));
}

}  // namespace
}  // namespace spide
