#include "spide/analysis/calibration.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "small_cohort.hpp"
#include "spide/analysis/verdict.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using test::small_cohort;

struct Checked {
    Calibration calibration;
    std::string text;
};

Checked check(Cohort& cohort, const Method& method, const CheckOptions& options = {}, Seed seed = {1}) {
    const Procedure procedure{method, {}, {}, seed};
    const Analysis analysis = analyse(cohort, procedure, {});
    Checked checked{check_calibration(cohort, procedure, analysis, options), {}};
    checked.text = advice_of(procedure, analysis, checked.calibration) + "\n";
    for (const std::string& line : describe(cohort, analysis, checked.calibration))
        checked.text += line + "\n";
    return checked;
}

bool says(const Checked& checked, std::string_view words) {
    return checked.text.find(words) != std::string::npos;
}

bool is_shifted(const Cohort& cohort) {
    return !cohort.density_donors.empty();
}

/// A method whose statistic is `z_of(cohort, gene, index)`, in one pair for each of two index types.
template <auto z_of>
Fit scripted_fit(const Cohort& cohort, const FitOptions& /*options*/, Seed /*seed*/) {
    Fit fit{cohort.counts.n_genes(), {{0, 1}, {1, 0}}, std::vector<BandwidthFit>(1), Gate::flat};
    for (std::size_t i = 0; i < 2 * fit.n_genes; ++i)
        fit.bandwidths[0].triplets.push_back({z_of(cohort, i / 2, i % 2), 1, INFINITY, INFINITY});
    return fit;
}

template <auto z_of>
Checked check_scripted(Cohort cohort, std::size_t n_maps) {
    Method method = *find_method("fixed");
    method.fit = scripted_fit<z_of>;
    return check(cohort, method, {n_maps, 0});
}

TEST(Check, PassesACalibratedMethod) {
    Cohort cohort = small_cohort(16);

    const Checked checked = check(cohort, *find_method("ebslopes"));

    EXPECT_EQ(checked.calibration.verdict(), CheckVerdict::pass) << checked.text;
    ASSERT_EQ(checked.calibration.nulls.size(), 2);
    for (const NullResult& null : checked.calibration.nulls) EXPECT_EQ(null.with_calls.total, 100);
}

TEST(Check, IsNotMisledByRealEffects) {
    // Strong effects along a gradient, which outlast shifts that are not balanced.
    const CohortParameters strong{.n_samples = 12,
                                  .n_per = 400,
                                  .n_genes = 64,
                                  .n_markers = 4,
                                  .n_housekeeping = 42,
                                  .n_planted = 4,
                                  .beta = 8};
    Cohort cohort = simulate_cohort(strong, Seed{1}).cohort;

    for (const char* method : {"ebslopes", "slopes"}) {
        const Checked checked = check(cohort, *find_method(method));

        EXPECT_TRUE(says(checked, ". Use the calls")) << checked.text;
    }
}

TEST(Check, FailsAMethodThatIgnoresSampleEffects) {
    Cohort cohort = small_cohort(10, 0, 1);

    const Checked checked = check(cohort, *find_method("fixed"), {20, 100});

    for (const NullResult& null : checked.calibration.nulls)
        EXPECT_EQ(null.verdict(), CheckVerdict::fail) << checked.text;
    EXPECT_TRUE(says(checked, "Calibration: fail. Do not use the")) << checked.text;
    EXPECT_TRUE(says(checked, "Next, fit with --method ebslopes"));
}

TEST(Check, BandsGenesByTheirAbundanceInTheIndexType) {
    // In type A, genes grow more abundant; in B, less. Z follows the rank: 0.5 for the rarest two, and so on.
    Cohort cohort = small_cohort(4);
    cohort.counts = CountMatrix(10, cohort.cells.size());
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        for (std::uint32_t gene = 0; gene < 10; ++gene)
            cohort.counts.set(gene, cell, cohort.cells[cell].type == 0 ? gene : 9 - gene);
    }
    constexpr auto z_of = [](const Cohort&, std::size_t gene, std::size_t index) {
        const std::size_t band = (index == 0 ? gene : 9 - gene) / 2;
        return -0.5 - 0.25 * static_cast<double>(band);
    };

    const NullResult null = check_scripted<z_of>(cohort, 10).calibration.nulls.at(0);

    constexpr CheckVerdict verdicts[] = {CheckVerdict::conservative, CheckVerdict::conservative,
                                         CheckVerdict::pass, CheckVerdict::fail, CheckVerdict::fail};
    for (std::size_t band = 0; band < n_abundance_bands; ++band) {
        EXPECT_NEAR(null.spread[band].value, 0.5 + 0.25 * static_cast<double>(band), 1e-6);
        EXPECT_EQ(null.spread[band].verdict, verdicts[band]);
    }
}

TEST(Check, FailsFalseCallsEvenInTheGenesThatTheRealDataCall) {
    constexpr auto artefact = [](const Cohort&, std::size_t gene, std::size_t index) {
        return gene == 0 && index == 1 ? 9.0 : 1.0;
    };

    const Checked checked = check_scripted<artefact>(small_cohort(4), 20);

    EXPECT_TRUE(says(checked, "Calibration: fail. Do not use the calls")) << checked.text;
    EXPECT_TRUE(
        says(checked, "20 of 20 data sets (limit 10%). The index type with the most is \"B\", with 20."));
    EXPECT_EQ(checked.calibration.nulls[0].by_index[0].count, 0);
}

TEST(Check, SaysWhereThePatientsAreTooFewToCheck) {
    Method method = *find_method("fixed");
    method.fit = scripted_fit<[](const Cohort&, std::size_t, std::size_t) { return 1.0; }>;
    Cohort six = small_cohort(6);
    Cohort eight = small_cohort(8);

    const Checked too_few = check(six, method, {0, 100});
    const Checked enough = check(eight, method, {0, 100});

    EXPECT_TRUE(says(too_few, "Calibration: inconclusive. Do not yet rely on")) << too_few.text;
    EXPECT_TRUE(says(too_few, "Next, confirm any finding in further patients"));
    EXPECT_TRUE(says(enough, "Calibration: pass. Use the p-values")) << enough.text;
}

TEST(Check, LeavesOutWhatTheFitDoes) {
    // Gene 20 is missing from one condition, and samples 0 and 1 are empty.
    Cohort cohort = small_cohort(10);
    for (std::size_t i = 0; const Cell& cell : cohort.cells) {
        for (std::size_t gene = 0; gene < cohort.counts.n_genes(); ++gene) {
            if (cell.sample < 2 || (gene == 20 && cell.sample % 2 == 0)) cohort.counts.set(gene, i, 0);
        }
        ++i;
    }
    constexpr auto z_of = [](const Cohort& given, std::size_t gene, std::size_t) {
        for (std::size_t i = 0; gene == 20 && i < given.cells.size(); ++i) {
            if (given.counts.at(gene, i) > 0) return 9.0;
        }
        return 1.0;
    };
    Method method = *find_method("fixed");
    method.fit = scripted_fit<z_of>;

    const Proportion with_calls = check(cohort, method, {0, 100}).calibration.nulls.at(0).with_calls;

    EXPECT_EQ(with_calls.count, 0);
    EXPECT_EQ(with_calls.total, 18);  // Those of four against four.
}

TEST(Check, NeverPassesForLackOfTests) {
    constexpr auto untested = [](const Cohort& cohort, std::size_t, std::size_t) {
        return is_shifted(cohort) ? NAN : 1.0;
    };
    constexpr auto refused = [](const Cohort& cohort, std::size_t, std::size_t) {
        return is_shifted(cohort) ? throw InputError("no") : 1.0;
    };
    constexpr auto null_only = [](const Cohort& cohort, std::size_t, std::size_t) {
        return is_shifted(cohort) ? 1.0 : NAN;
    };
    constexpr auto fine = [](const Cohort&, std::size_t, std::size_t) { return 1.0; };

    for (const Checked& checked :
         {check_scripted<untested>(small_cohort(4), 30), check_scripted<refused>(small_cohort(4), 30)}) {
        EXPECT_EQ(checked.calibration.verdict(), CheckVerdict::inconclusive);
        EXPECT_TRUE(says(checked, "Nothing could be tested in 30 data sets")) << checked.text;
    }
    EXPECT_TRUE(says(check_scripted<fine>(small_cohort(4), 10), "more null data sets; raise --maps."));
    EXPECT_EQ(check_scripted<null_only>(small_cohort(4), 30).calibration.verdict(),
              CheckVerdict::inconclusive);
    EXPECT_EQ(check_scripted<fine>(small_cohort(4), 30).calibration.verdict(), CheckVerdict::pass);
}

TEST(Check, AllowsForChance) {
    const std::tuple<Proportion, double, CheckVerdict> cases[] = {
        {{10, 100}, 0.1, CheckVerdict::pass},       {{11, 100}, 0.1, CheckVerdict::fail},
        {{7, 100}, 0.07, CheckVerdict::pass},       {{9, 100}, 0.07, CheckVerdict::inconclusive},
        {{10, 100}, 0.07, CheckVerdict::fail},      {{0, 10}, 0.1, CheckVerdict::inconclusive},
        {{2, 10}, 0.1, CheckVerdict::inconclusive}, {{3, 10}, 0.1, CheckVerdict::fail},
        {{0, 0}, 0.1, CheckVerdict::inconclusive}};
    for (const auto& [calls, limit, verdict] : cases)
        EXPECT_EQ(judge_calls(calls, limit).verdict, verdict) << calls.count << " of " << calls.total;
    EXPECT_EQ(judge_calls({1, 18}, 0.07).verdict, CheckVerdict::inconclusive);
    EXPECT_EQ(judge_calls({1, 18}, 0.07, true).verdict, CheckVerdict::pass);
    EXPECT_EQ(judge_calls({0, 9}, 0.07, true).verdict, CheckVerdict::inconclusive);

    EXPECT_EQ(judge_spread(1.15, {0.98, 1.32}).verdict, CheckVerdict::inconclusive);
    EXPECT_EQ(judge_spread(1.05, {0.85, 1.25}).verdict, CheckVerdict::inconclusive);
    EXPECT_EQ(judge_spread(NAN, {NAN, NAN}).verdict, CheckVerdict::inconclusive);
}

TEST(Check, DependsOnTheSeedAloneAndLeavesTheCohortAsItWas) {
    Cohort cohort = small_cohort(8);
    const auto spreads = [&](std::size_t n_threads, Seed seed) {
        const std::size_t before = thread_count();
        set_thread_count(n_threads);
        std::vector<double> values;
        for (const NullResult& null : check(cohort, *find_method("slopes"), {3, 3}, seed).calibration.nulls)
            values.push_back(null.spread[4].value);
        set_thread_count(before);
        return values;
    };

    const auto expected = spreads(1, {1});

    ASSERT_EQ(expected.size(), 3);  // The pooled test is shifted too.
    EXPECT_EQ(spreads(3, {1}), expected);
    EXPECT_NE(spreads(1, {2}), expected);
    EXPECT_TRUE(cohort.density_donors.empty());
    for (std::size_t i = 0; i < 8; ++i) EXPECT_EQ(cohort.samples[i].responder, i % 2 == 0);
}

TEST(Check, EndsEarlyOnlyWhereItPassesAndThenAsAShorterOneWould) {
    Cohort cohort = small_cohort(12);
    const Method& method = *find_method("ebslopes");
    std::size_t n_refits = 0;
    CheckOptions options{.stops_early = true};
    options.on_progress = [&](std::size_t /*n_done*/, std::size_t n) { n_refits = n; };

    const Checked early = check(cohort, method, options);

    const std::size_t n_maps = early.calibration.nulls[0].with_calls.total;
    const std::size_t n_permutations = early.calibration.nulls[1].with_calls.total;
    EXPECT_LE(early.calibration.verdict(), CheckVerdict::conservative);
    EXPECT_GE(std::min(n_maps, n_permutations), 20);
    EXPECT_LT(n_maps, 100);
    EXPECT_EQ(n_refits, n_maps + n_permutations);
    EXPECT_EQ(
        check(cohort, method, {.n_maps = n_maps, .n_permutations = 0}).calibration.nulls[0].spread[4].value,
        early.calibration.nulls[0].spread[4].value);

    Method reckless = method;
    reckless.fit = [](const Cohort& data, const FitOptions& own, Seed seed) {
        Fit fit = find_method("ebslopes")->fit(data, own, seed);
        std::ranges::fill(fit.q, 0);
        return fit;
    };
    const Checked failed = check(cohort, reckless, {.n_maps = 40, .n_permutations = 0, .stops_early = true});
    EXPECT_EQ(failed.calibration.nulls[0].with_calls.count, 40);
}

}  // namespace
}  // namespace spide
