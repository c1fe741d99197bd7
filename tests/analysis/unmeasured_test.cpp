// What was not measured: the rule, every method's fit, and what the user is told.

#include "spide/model/unmeasured.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "small_cohort.hpp"
#include "spide/analysis/findings.hpp"
#include "support/input_error.hpp"

namespace spide {
namespace {

using test::small_cohort;
using Genes = std::vector<std::size_t>;

template <class IsLost>
void erase_counts(Cohort& cohort, const IsLost& is_lost) {
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        for (std::size_t gene = 0; gene < cohort.counts.n_genes(); ++gene) {
            if (is_lost(gene, cohort.cells[cell])) cohort.counts.set(gene, cell, 0);
        }
    }
}

Analysis analysis_of(const Cohort& cohort, const Method& method) {
    Procedure procedure{method};
    procedure.fit.min_cells = 5;
    return analyse(cohort, procedure, {});
}

void expect_same_tests(const Analysis& found, const Analysis& expected) {
    const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
    EXPECT_FALSE(expected.leading.empty());
    EXPECT_TRUE(std::ranges::equal(found.tests, expected.tests, [&](const auto& a, const auto& b) {
        return a.status == b.status && same(a.estimate, b.estimate) && same(a.p, b.p) && same(a.q, b.q);
    }));
}

bool summary_has(const Cohort& cohort, const Analysis& analysis, const std::string& line) {
    return std::ranges::count(describe(cohort, analysis), line) == 1;
}

/// 16 samples of 100 cells, in turn of each condition, on four slides. Gene 0 has 100 counts in every cell,
/// and the other 19 have none.
Cohort blank_cohort() {
    Cohort cohort{CountMatrix(20, 1600), {}, {}, {}, {"A", "B"}};
    for (std::uint32_t i = 0; i < 16; ++i) cohort.samples.push_back({"", i % 2 == 0, i / 4});
    for (std::uint32_t cell = 0; cell < 1600; ++cell) {
        cohort.cells.push_back({0, 0, cell % 16, 0});
        cohort.counts.set(0, cell, 100);
    }
    return cohort;
}

/// Moves one count from gene 0 to `gene` in the first `n_cells` that qualify, so that no depth changes.
template <class Qualifies>
void detect(Cohort& cohort, std::size_t gene, std::size_t n_cells, const Qualifies& qualifies) {
    for (std::size_t cell = 0; n_cells > 0; ++cell) {
        if (!qualifies(cohort.cells.at(cell))) continue;
        cohort.counts.set(0, cell, cohort.counts.at(0, cell) - 1);
        cohort.counts.set(gene, cell, 1);
        --n_cells;
    }
}

bool is_off_the_first_slide(const Cell& cell) {
    return cell.sample >= 4;
}

TEST(Unmeasured, AreTheZerosThatChanceCannotExplain) {
    // (1 + n/64)^−32 is 10⁻⁹ at n = 58.3, and (1 + n/64)^−16 at 169.7.
    Cohort cohort = blank_cohort();
    const auto is_reference = [](const Cell& cell) { return cell.sample % 2 == 1; };
    detect(cohort, 1, 58, is_reference);
    detect(cohort, 2, 59, is_reference);
    detect(cohort, 18, 169, is_off_the_first_slide);
    detect(cohort, 19, 170, is_off_the_first_slide);

    const Unmeasured unmeasured = find_unmeasured(cohort);

    ASSERT_EQ(unmeasured.gaps.size(), 2);
    EXPECT_EQ(unmeasured.gaps[0].kind, GroupKind::condition);
    EXPECT_EQ(unmeasured.gaps[0].genes, Genes{2});
    EXPECT_EQ(unmeasured.gaps[1].samples, (std::vector<std::uint32_t>{0, 1, 2, 3}));
    EXPECT_EQ(unmeasured.gaps[1].genes, Genes{19});
}

TEST(Unmeasured, AreNotWhatDepthCompositionOrOneOddCellExplains) {
    std::map<std::string, Cohort> cohorts;
    for (const char* name : {"a shallow slide", "a slide without the type", "an empty slide"})
        detect(cohorts[name] = blank_cohort(), 1, 600, is_off_the_first_slide);
    for (std::size_t cell = 0; cell < 1600; ++cell) {
        if (cell % 16 >= 4) continue;
        cohorts["a shallow slide"].counts.set(0, cell, 2);
        cohorts["a slide without the type"].cells[cell].type = 1;
        cohorts["an empty slide"].counts.set(0, cell, 0);
    }
    (cohorts["one odd cell"] = blank_cohort()).counts.set(1, 7, 5000);

    for (const auto& [name, cohort] : cohorts) EXPECT_EQ(find_unmeasured(cohort).genes(), Genes{}) << name;
}

TEST(Unmeasured, AreNotTheFaintGenesOfTheSimulator) {
    std::size_t n_absent = 0;
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
        const Cohort cohort =
            simulate_cohort({.n_samples = 4, .n_per = 100, .n_genes = 4000, .min_total = 0}, Seed{seed})
                .cohort;

        EXPECT_FALSE(measured_part(cohort, find_unmeasured(cohort)).has_value()) << seed;

        for (std::size_t gene = 0; gene < cohort.counts.n_genes(); ++gene) {
            std::array<bool, 2> is_seen{};
            for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell)
                is_seen[cohort.cells[cell].sample % 2] |= cohort.counts.at(gene, cell) > 0;
            n_absent += is_seen[0] != is_seen[1] ? 1 : 0;
        }
    }
    EXPECT_GT(n_absent, 100);
}

TEST(Unmeasured, GenesAreTestedByNoMethodAndMoveNoOther) {
    Cohort cohort = small_cohort(16);
    for (std::uint32_t i = 0; i < 16; ++i) cohort.samples[i].stratum = i / 8;
    erase_counts(cohort, [](std::size_t gene, const Cell& cell) {
        return (gene == 20 && cell.sample % 2 == 1) || (gene == 40 && cell.sample >= 8);
    });
    Cohort without = cohort;
    erase_counts(without, [](std::size_t gene, const Cell&) { return gene == 20 || gene == 40; });

    for (const Method& method : methods()) {
        SCOPED_TRACE(method.name);
        const Analysis analysis = analysis_of(cohort, method);

        for (const std::size_t gene : {20U, 40U}) {
            for (std::size_t pair = 0; pair < 6; ++pair)
                EXPECT_EQ(analysis.tests[gene * 6 + pair].status, TripletStatus::no_counts);
        }
        expect_same_tests(analysis, analysis_of(without, method));
        EXPECT_TRUE(summary_has(cohort, analysis,
                                "  in the condition \"Non-responder\": \"" + cohort.genes[20] + '"'));
    }
}

TEST(Unmeasured, SamplesChangeNoMethodsResult) {
    // The empty sample comes first, so that every other sample and cell moves.
    const Cohort without = small_cohort(12);
    Cohort cohort = without;
    constexpr std::uint32_t n_empty = 120;
    cohort.samples.insert(cohort.samples.begin(), {"empty", true});
    for (Cell& cell : cohort.cells) ++cell.sample;
    cohort.cells.insert(cohort.cells.begin(), without.cells.begin(), without.cells.begin() + n_empty);
    cohort.counts = CountMatrix(without.counts.n_genes(), cohort.cells.size());
    for (std::size_t cell = 0; cell < without.cells.size(); ++cell) {
        for (std::size_t gene = 0; gene < without.counts.n_genes(); ++gene)
            cohort.counts.set(gene, n_empty + cell, without.counts.at(gene, cell));
    }

    for (const Method& method : methods()) {
        SCOPED_TRACE(method.name);
        const Analysis analysis = analysis_of(cohort, method);

        const Analysis expected = analysis_of(without, method);
        expect_same_tests(analysis, expected);
        EXPECT_EQ(analysis.dropout.at(0).participation[0], Participation::no_counts);
        EXPECT_TRUE(
            summary_has(cohort, analysis, "1 of 13 samples left out, with no count of any gene: \"empty\""));
        if (!method.has_patient_slopes) continue;
        EXPECT_TRUE(std::isnan(analysis.slopes_of(0)[0].slope));
        EXPECT_EQ(analysis.slopes_of(0)[12].slope, expected.slopes_of(0)[11].slope);
    }
}

TEST(Unmeasured, SamplesTakeTheirDonorsAndColumnsAlong) {
    Cohort cohort = blank_cohort();
    erase_counts(cohort, [](std::size_t, const Cell& cell) { return cell.sample == 1; });
    for (std::uint32_t cell = 0; cell < 1600; ++cell) cohort.density_donors.push_back((cell + 16) % 1600);
    SampleColumn::Numbers ages(16);
    std::iota(ages.begin(), ages.end(), 50);
    cohort.sample_columns = {{"age", ages}};

    const Cohort part = measured_part(cohort, find_unmeasured(cohort)).value_or(Cohort{});

    ASSERT_EQ(part.density_donors.size(), 1500);
    for (std::uint32_t cell = 0; cell < 1500; ++cell)
        ASSERT_EQ(part.density_donors[cell], (cell + 15) % 1500);
    ages.erase(ages.begin() + 1);
    EXPECT_EQ(std::get<SampleColumn::Numbers>(part.sample_columns.at(0).values), ages);
}

TEST(Unmeasured, ConditionsAreRefusedByEveryMethod) {
    Cohort cohort = small_cohort(12);
    erase_counts(cohort, [](std::size_t, const Cell& cell) { return cell.sample % 2 == 0; });

    for (const Method& method : methods()) {
        EXPECT_TRUE(test::refuses([&] { analysis_of(cohort, method); },
                                  "no gene has a count in any \"Responder\" sample"))
            << method.name;
    }
}

TEST(Unmeasured, TypesOfOneConditionAreTestedByNoMethod) {
    Cohort cohort = small_cohort(12);
    erase_counts(cohort,
                 [](std::size_t, const Cell& cell) { return cell.sample % 2 == 0 && cell.type == 1; });

    for (const Method& method : methods()) {
        const Analysis analysis = analysis_of(cohort, method);

        std::array<std::size_t, 3> n_tested{};
        for (const std::size_t triplet : analysis.leading) ++n_tested.at(analysis.pair_of(triplet).index);
        EXPECT_GT(n_tested[0], 0) << method.name;
        EXPECT_EQ(n_tested[1], 0) << method.name;
        EXPECT_EQ(analysis.dropout[1].participation[0], Participation::no_counts) << method.name;
        EXPECT_TRUE(analysis.dropout[1].follows_condition()) << method.name;
    }
}

}  // namespace
}  // namespace spide
