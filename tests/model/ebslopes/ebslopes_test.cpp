#include "model/ebslopes/ebslopes.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "spide/model/testing.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/stats/summary.hpp"
#include "support/same_bits.hpp"

namespace spide {
namespace {

constexpr std::size_t n_pairs = 6;

CohortParameters few_genes(double beta) {
    return {.n_samples = 16,
            .n_genes = 300,
            .n_markers = 15,
            .n_housekeeping = 100,
            .n_planted = 15,
            .beta = beta};
}

CohortParameters only_housekeeping(std::size_t n_samples, std::size_t n_types) {
    return {.n_samples = n_samples,
            .n_types = n_types,
            .n_genes = 300,
            .n_markers = 0,
            .n_housekeeping = 300,
            .n_planted = 0,
            .housekeeping_min = 1,
            .housekeeping_max = 3};
}

std::vector<TripletTest> tests_of(const Cohort& cohort) {
    return test_triplets(fit_ebslopes(cohort, {}, Seed{}), {});
}

TEST(EbSlopes, IsCalibratedOnFewGenesWhetherOrNotSomeRespond) {
    for (const double beta : {0.0, 3.0}) {
        double n_null = 0;
        double n_significant = 0;
        double n_true = 0;
        double n_false = 0;
        for (std::uint64_t seed = 0; seed < 10; ++seed) {
            const auto [cohort, truth] = simulate_cohort(few_genes(beta), Seed{seed});

            const auto tests = tests_of(cohort);

            for (std::size_t i = 0; i < tests.size(); ++i) {
                if (beta > 0 && truth.genes[i / n_pairs].effect == GeneEffect::planted && i % n_pairs < 2) {
                    n_true += i % n_pairs == 0 && tests[i].called(0.05);
                    continue;
                }
                ++n_null;
                n_significant += tests[i].p < 0.05;
                n_false += tests[i].called(0.05);
            }
        }
        EXPECT_NEAR(n_significant / n_null, 0.05, 0.01) << "beta " << beta;
        EXPECT_LE(n_false, 1 + 0.05 * n_true + 3 * std::sqrt(0.05 * n_true)) << "beta " << beta;
        EXPECT_GE(n_true, beta > 0 ? 450 / 2 : 0);
    }
}

TEST(EbSlopes, AGeneWithAFewCountsInOneConditionAloneHasNoWildEstimate) {
    Cohort cohort = simulate_cohort(few_genes(0), Seed{3}).cohort;
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const bool is_tested = cohort.samples[cohort.cells[i].sample].responder;
        for (std::size_t gene = 200; gene < 240; ++gene)
            cohort.counts.set(gene, i, is_tested && (i + 7 * gene) % 271 == 0 ? 1 : 0);
    }

    const auto tests = tests_of(cohort);

    for (const TripletTest& test : std::span{tests}.subspan(200 * n_pairs, 40 * n_pairs)) {
        if (test.status != TripletStatus::ok) continue;
        EXPECT_LT(std::abs(test.estimate), 3);
        EXPECT_GT(test.p, 0.5);
    }
    EXPECT_GT(std::ranges::count(std::span{tests}.subspan(200 * n_pairs, 40 * n_pairs), TripletStatus::ok,
                                 &TripletTest::status),
              200);
}

CohortParameters with_modules(std::size_t n_samples) {
    CohortParameters parameters = only_housekeeping(n_samples, 3);
    parameters.beta = 0;
    parameters.layout = Layout::patches;
    parameters.module_sd = 0.3;
    return parameters;
}

std::ptrdiff_t count_calls(std::span<const TripletTest> tests) {
    return std::ranges::count_if(tests, [](const TripletTest& test) { return test.called(0.05); });
}

TEST(EbSlopes, SeldomCallsModulesThatVaryBetweenPatients) {
    for (const std::size_t n_samples : {4U, 6U, 8U, 16U}) {
        int n_with_a_call = 0;

        for (std::uint64_t seed = 0; seed < 20; ++seed)
            n_with_a_call +=
                count_calls(tests_of(simulate_cohort(with_modules(n_samples), Seed{seed}).cohort)) > 0;

        // At a rate of 5%, more has a chance of 0.016.
        EXPECT_LE(n_with_a_call, 3) << n_samples << " patients";
    }
}

TEST(EbSlopes, CallsAModuleThatRespondsAsAProgrammeAndAsGenes) {
    CohortParameters parameters = with_modules(24);
    parameters.effects.effect = 1;
    parameters.effect_module = 3;

    const Fit fit = fit_ebslopes(simulate_cohort(parameters, Seed{29}).cohort, {}, Seed{});

    const auto tests = test_triplets(fit, {});
    const auto programmes = fit.programmes.value_or(std::vector<Programme>{});
    const auto found = std::ranges::find_if(programmes, [](const Programme& programme) {
        return programme.index == 0 && programme.tests[0].q < 0.02;
    });
    ASSERT_NE(found, programmes.end());
    // The module has 60 genes, with loadings of 0.5 to 1.5.
    EXPECT_NEAR(found->tests[0].estimate, 1, 3 * found->tests[0].se);
    EXPECT_GE(std::ranges::count_if(
                  found->members,
                  [&](Programme::Member member) { return tests[member.gene * n_pairs].called(0.05); }),
              45);
    EXPECT_LE(count_calls(tests), 66);
}

TEST(EbSlopes, GivesEachFindingOneLeadAndEachCallEvidenceOfItsOwn) {
    const Fit fit = fit_ebslopes(simulate_cohort(few_genes(3), Seed{30}).cohort, {}, Seed{});

    const auto tests = test_triplets(fit, {});
    const auto column = [&](std::string_view name) -> const std::vector<double>& {
        return fit.own_column(name)->values;
    };
    EXPECT_GT(count_calls(tests), 20);
    for (std::size_t i = 0; i < tests.size(); ++i) {
        // Each index type has two niches.
        const std::size_t other = i ^ 1U;
        ASSERT_EQ(column("lead")[i] + column("lead")[other], 1);
        ASSERT_EQ(column("low")[i] > 0 || column("high")[i] < 0, tests[i].p < 0.05);
        if (!tests[i].called(0.05)) continue;
        if (column("lead")[i] == 1) {
            ASSERT_LE(std::min(tests[i].p, column("p_alone")[i]), 0.1);
        } else {
            ASSERT_TRUE(tests[i].p <= 0.05 && tests[other].called(0.05));
        }
    }
}

TEST(EbSlopes, FallsBackOnPValuesWhereThePatientsAreTooFewToPermute) {
    const Fit few = fit_ebslopes(simulate_cohort(with_modules(6), Seed{31}).cohort, {}, Seed{});
    const Fit enough = fit_ebslopes(simulate_cohort(with_modules(7), Seed{31}).cohort, {}, Seed{});

    EXPECT_EQ(few.n_labellings, 0);
    ASSERT_EQ(few.warnings.size(), 1);
    EXPECT_NE(few.warnings[0].find("only 10 ways"), std::string::npos);
    EXPECT_EQ(enough.n_labellings, 34);
    EXPECT_TRUE(enough.warnings.empty());
}

TEST(EbSlopes, MarksGenesThatAnotherTypeExpressesOverTwiceAsHighly) {
    Cohort cohort = simulate_cohort(few_genes(0), Seed{32}).cohort;
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const std::uint32_t count = std::array{100U, 99U, 200U}[cohort.cells[i].type];
        cohort.counts.set(0, i, count);
        cohort.counts.set(299, i, 3 * count);
    }

    const Fit fit = fit_ebslopes(cohort, {}, Seed{});

    const OwnColumn& column = *fit.own_column("spillover_possible");
    for (const std::size_t gene : {0U, 299U}) {
        for (std::size_t pair = 0; pair < n_pairs; ++pair)
            EXPECT_EQ(column.values[gene * n_pairs + pair], fit.pairs[pair].index == 1 ? 1 : 0);
    }
}

TEST(EbSlopes, SeldomCallsSpilloverThatFollowsTheCondition) {
    CohortParameters parameters = few_genes(0);
    parameters.n_markers = 50;
    parameters.layout = Layout::patches;
    parameters.spillover = 0.05;
    parameters.spillover_response = 0.25;
    int n_with_a_call = 0;

    for (std::uint64_t seed = 0; seed < 10; ++seed)
        n_with_a_call += count_calls(tests_of(simulate_cohort(parameters, Seed{seed}).cohort)) > 0;

    // At a rate of 5%, more has a chance of 0.012.
    EXPECT_LE(n_with_a_call, 2);
}

TEST(EbSlopes, FindsClearEffectsInFourPatientsAgainstFour) {
    // Bright genes and next to no variation between patients: there the effects are most of that variation.
    for (const std::size_t n_types : {3U, 8U}) {
        CohortParameters parameters = only_housekeeping(8, n_types);
        parameters.n_per = 300 * n_types;
        parameters.beta = 0;
        parameters.layout = Layout::patches;
        parameters.effects.effect = 1;
        parameters.effects.effect_down = 0.5;
        parameters.effects.n_responsive = 10;

        const auto tests = tests_of(simulate_cohort(parameters, Seed{34}).cohort);

        EXPECT_GE(count_calls(tests), 8) << n_types << " types";
    }
}

TEST(EbSlopes, GivesTheSameBitsEverywhereWithProgrammesAndTheGate) {
    CohortParameters parameters = with_modules(12);
    parameters.effects.effect = 1;
    const Cohort cohort = simulate_cohort(parameters, Seed{33}).cohort;

    ASSERT_GT(count_calls(tests_of(cohort)), 0);
    test::expect_same_bits_everywhere([&] {
        std::vector<std::uint64_t> bits;
        for (const TripletTest& test : tests_of(cohort)) {
            for (const double value : {test.t, test.q}) bits.push_back(std::bit_cast<std::uint64_t>(value));
        }
        return bits;
    });
}

TEST(EbSlopes, IgnoresTheNamesOfTypesAndTheOrderOfGenesAndCells) {
    const Cohort cohort = simulate_cohort(few_genes(3), Seed{20}).cohort;
    const std::size_t n_genes = cohort.genes.size();
    const std::size_t n_cells = cohort.cells.size();
    Cohort reversed = cohort;
    for (std::size_t cell = 0; cell < n_cells; ++cell) {
        reversed.cells[cell] = cohort.cells[n_cells - 1 - cell];
        reversed.cells[cell].type = 2 - reversed.cells[cell].type;
        for (std::size_t gene = 0; gene < n_genes; ++gene) {
            reversed.counts.set(gene, cell, cohort.counts.at(n_genes - 1 - gene, n_cells - 1 - cell));
        }
    }

    const auto expected = tests_of(cohort);
    auto tests = tests_of(reversed);

    // Reversing the types reverses the pairs too.
    std::ranges::reverse(tests);
    for (std::size_t i = 0; i < tests.size(); ++i) {
        ASSERT_NEAR(tests[i].t, expected[i].t, 1e-3);
        ASSERT_NEAR(tests[i].q, expected[i].q, 1e-3);
    }
}

TEST(EbSlopes, SwappingTheConditionsOnlyFlipsTheSigns) {
    Cohort cohort = simulate_cohort(few_genes(3), Seed{21}).cohort;
    const auto expected = tests_of(cohort);
    for (Sample& sample : cohort.samples) sample.responder = !sample.responder;

    const auto tests = tests_of(cohort);

    for (std::size_t i = 0; i < tests.size(); ++i) {
        ASSERT_NEAR(tests[i].t, -expected[i].t, 1e-9);
        ASSERT_NEAR(tests[i].q, expected[i].q, 1e-9);
    }
}

TEST(EbSlopes, TestsNothingWithoutTwoPatientsInEachCondition) {
    auto parameters = few_genes(2);
    parameters.n_samples = 3;

    for (const TripletTest& test : tests_of(simulate_cohort(parameters, Seed{22}).cohort)) {
        ASSERT_EQ(test.status, TripletStatus::too_few_samples);
    }
}

TEST(EbSlopes, StrataKeepABatchEffectOutOfTheContrast) {
    // The planted effect stands for a stratum effect here: ten of the twelve patients that have it are then
    // called responders, and two of the others.
    auto parameters = few_genes(3);
    parameters.n_samples = 24;
    auto [cohort, truth] = simulate_cohort(parameters, Seed{26});
    Cohort stratified = cohort;
    for (std::size_t s = 0; s < cohort.samples.size(); ++s) {
        stratified.samples[s].stratum = cohort.samples[s].responder ? 7 : 3;
        stratified.samples[s].responder = cohort.samples[s].responder =
            cohort.samples[s].responder != (s < 4);
    }
    const auto n_significant = [&genes = truth.genes](const std::vector<TripletTest>& tests) {
        int n = 0;
        for (std::size_t g = 0; g < genes.size(); ++g)
            n += genes[g].effect == GeneEffect::planted && tests[g * n_pairs].p < 0.05;
        return n;
    };

    // Of 45 genes. The limit is three binomial standard errors above 5%.
    EXPECT_GT(n_significant(tests_of(cohort)), 15);
    EXPECT_LE(n_significant(tests_of(stratified)), 6);
}

TEST(EbSlopes, LevelsThatDifferBetweenAPatientsSectionsDoNotLeakIntoSlopes) {
    // Each simulated sample, with its own level for every gene, becomes one of a patient's four sections. In
    // the first patients the sections also differ in how much of type B they have.
    auto parameters = few_genes(0);
    parameters.n_samples = 32;
    Cohort cohort = simulate_cohort(parameters, Seed{28}).cohort;
    for (std::size_t i = 0; Cell & cell : cohort.cells) {
        cell.section = cell.sample / 8;
        cell.sample %= 8;
        if (cell.type == 1 && cell.sample < 3 && cell.section == 0 && i++ % 8 != 0) cell.type = 2;
    }
    cohort.samples.resize(8);
    Cohort scaled = cohort;
    for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell) {
        // One bright gene is silent in those sections.
        if (cohort.cells[cell].section == 0) scaled.counts.set(60, cell, 0);
    }

    const auto tests = tests_of(scaled);

    const auto n_significant =
        std::ranges::count_if(tests, [](const TripletTest& test) { return test.p < 0.05; });
    EXPECT_NEAR(static_cast<double>(n_significant) / static_cast<double>(tests.size()), 0.05, 0.02);
    EXPECT_LT(tests[60 * n_pairs].se, 1.5 * tests_of(cohort)[60 * n_pairs].se);
    EXPECT_GT(tests[60 * n_pairs].p, 0.001);
}

TEST(EbSlopes, ReportsPatientsSlopesThatDifferAsTheEstimateSays) {
    const auto [cohort, truth] = simulate_cohort(few_genes(3), Seed{27});
    FitOptions options;
    options.patient_slopes.n_leading = 1'000'000;

    const Fit fit = fit_ebslopes(cohort, options, Seed{});

    std::array<double, 2> differences{};
    std::vector<double> shifts;
    double n_planted = 0;
    for (std::size_t g = 0; g < fit.n_genes; ++g) {
        const TripletEstimate& triplet = fit.bandwidths[0].triplets[g * n_pairs];
        if (triplet.se > 1.0 / 3) continue;
        double difference = 0;
        for (std::size_t s = 0; s < cohort.samples.size(); ++s) {
            const SampleSlope own =
                fit.patient_slopes.values[fit.patient_slopes.places[g * n_pairs] * cohort.samples.size() + s];
            ASSERT_GT(own.se, 0);
            difference += (cohort.samples[s].responder ? own.slope : -own.slope) / 8;
        }
        if (truth.genes[g].effect == GeneEffect::planted) {
            differences[0] += triplet.estimate;
            differences[1] += difference;
            ++n_planted;
        } else {
            shifts.push_back(difference);
        }
    }
    // The estimates are net of the shift that the other genes show.
    differences[1] -= n_planted * mean(shifts);
    // Plain means against weighted ones, over a dozen genes.
    EXPECT_GT(differences[0], 5);
    EXPECT_NEAR(differences[1] / differences[0], 1, 0.25);
    EXPECT_EQ(fit.q, fit_ebslopes(cohort, {}, Seed{}).q);
}

TEST(EbSlopes, StaysCalibratedInAMinorityOfGenesThatVaryBetweenPatients) {
    auto parameters = only_housekeeping(12, 5);
    FitOptions options;
    options.index = {"A"};
    options.niche = {"B"};
    constexpr std::size_t n_varying = 30;
    double n_significant = 0;
    double n_with_a_call = 0;
    for (std::uint64_t seed = 0; seed < 20; ++seed) {
        parameters.slope_sd = 0;
        Cohort cohort = simulate_cohort(parameters, Seed{seed}).cohort;
        parameters.slope_sd = 3;
        const Cohort varying = simulate_cohort(parameters, Seed{seed}).cohort;
        for (std::size_t i = 0; i < n_varying * cohort.cells.size(); ++i) {
            cohort.counts.set(i % n_varying, i / n_varying, varying.counts.at(i % n_varying, i / n_varying));
        }

        const auto tests = test_triplets(fit_ebslopes(cohort, options, Seed{}), {});

        for (std::size_t gene = 0; gene < n_varying; ++gene) n_significant += tests[gene].p < 0.05;
        n_with_a_call +=
            std::ranges::any_of(tests, [](const TripletTest& test) { return test.called(0.05); });
    }
    // Three binomial standard errors above 5%.
    EXPECT_LT(n_significant / (20 * n_varying), 0.077);
    EXPECT_LE(n_with_a_call, 3);
}

TEST(EbSlopes, DoesNotTestANicheThatOnlyOnePatientOfEachConditionHas) {
    Cohort cohort = simulate_cohort(few_genes(0), Seed{24}).cohort;
    for (Cell& cell : cohort.cells) {
        if (cell.type == 2 && cell.sample > 1) cell.type = 1;
    }

    const auto tests = tests_of(cohort);

    EXPECT_EQ(tests[100 * n_pairs].status, TripletStatus::ok);
    EXPECT_EQ(tests[100 * n_pairs + 1].status, TripletStatus::not_estimable);
}

TEST(EbSlopes, StaysCalibratedWherePatientsHaveFewerCellsThanThereAreTypes) {
    auto parameters = only_housekeeping(24, 12);
    double n_tested = 0;
    double n_significant = 0;
    for (const std::size_t n_per : {50U, 100U, 150U}) {
        parameters.n_per = n_per;

        const auto tests = tests_of(simulate_cohort(parameters, Seed{n_per}).cohort);

        for (const TripletTest& test : tests) {
            ASSERT_NE(test.status, TripletStatus::failed);
            ASSERT_FALSE(test.called(0.01));
            n_tested += test.status == TripletStatus::ok;
            n_significant += test.p < 0.05;
        }
    }
    EXPECT_GT(n_tested, 50'000);
    EXPECT_LT(n_significant / n_tested, 0.06);
}

TEST(EbSlopes, DoesNotTestAHandfulOfGenes) {
    const CohortParameters parameters{
        .n_samples = 6, .n_genes = 5, .n_markers = 0, .n_housekeeping = 5, .n_planted = 0};

    const Fit fit = fit_ebslopes(simulate_cohort(parameters, Seed{25}).cohort, {}, Seed{});

    for (const TripletTest& test : test_triplets(fit, {}))
        ASSERT_EQ(test.status, TripletStatus::not_estimable);
    EXPECT_TRUE(fit.warnings.at(0).starts_with("An index type with under 20 genes"));
}

}  // namespace
}  // namespace spide
