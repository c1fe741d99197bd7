#include "spide/analysis/analysis.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "small_cohort.hpp"
#include "spide/analysis/findings.hpp"
#include "support/input_error.hpp"

namespace spide {
namespace {

using test::small_cohort;

/// Leaves a sample `n_kept` cells of type A; the others become C.
void thin(Cohort& cohort, std::uint32_t sample, std::size_t n_kept) {
    std::size_t n_seen = 0;
    for (Cell& cell : cohort.cells) {
        if (cell.sample == sample && cell.type == 0 && ++n_seen > n_kept) cell.type = 2;
    }
}

TEST(Dropout, NeedsCellsAndHalfOfTheSlopes) {
    const std::vector<Sample> samples{{"", false}, {"", false}, {"", true}, {"", true}, {"", true}};
    const std::vector<Contribution> given{{10, 0.5}, {99, 1}, {9, 1}, {10, 0.49}, {10, 1}};

    const Dropout dropout = find_dropout(samples, 0, given, 10);

    using enum Participation;
    EXPECT_EQ(dropout.participation, (std::vector{usable, usable, too_few_cells, no_slopes, usable}));
    EXPECT_NEAR(dropout.p, 0.4, 1e-12);
    EXPECT_FALSE(dropout.follows_condition());
}

TEST(Dropout, OfAWholeConditionIsFlaggedWhateverTheMethodAndTheSize) {
    FitOptions options;
    options.min_cells = 5;
    for (const std::uint32_t n_samples : {6U, 8U}) {
        Cohort cohort = small_cohort(n_samples);
        for (std::uint32_t sample = 0; sample < n_samples; sample += 2) thin(cohort, sample, 0);
        for (const char* method : {"ebslopes", "slopes", "twostage", "intercept"}) {
            const Analysis analysis = analyse(cohort, {*find_method(method), options}, {});

            EXPECT_NEAR(analysis.dropout.at(0).p, n_samples == 6 ? 0.1 : 2.0 / 70, 1e-12) << method;
            EXPECT_TRUE(analysis.dropout[0].follows_condition()) << method;
            EXPECT_FALSE(analysis.dropout[1].follows_condition()) << method;
            EXPECT_NE(warnings_of(cohort, analysis).back().find("index type \"A\": 0 of"), std::string::npos);
        }
    }
}

TEST(Analysis, CountsTheCallsThatBelongToACalledProgramme) {
    const Cohort cohort = small_cohort(12);
    Analysis analysis = analyse(cohort, {*find_method("ebslopes")}, {});
    const std::size_t n_pairs = analysis.fit.pairs.size();
    const auto pair = analysis.fit.pairs[0];
    for (TripletTest& test : analysis.tests) test.q = 1;
    for (const std::size_t triplet : {0 * n_pairs, 1 * n_pairs, 2 * n_pairs + 1, 3 * n_pairs}) {
        analysis.tests[triplet].status = TripletStatus::ok;
        analysis.tests[triplet].q = 0.01;
    }
    const auto last_line = [&](double q) {
        const Programme programme{pair.index, {{0}, {1}, {2}}, {{.niche = pair.niche, .q = q}}};
        analysis.fit.programmes = {programme, programme};
        return describe(cohort, analysis).back();
    };

    EXPECT_TRUE(last_line(0.01).starts_with("  2 in programmes"));
    EXPECT_EQ(last_line(0.1), "4 called at FDR 0.05");
}

TEST(Analysis, NamesTheSamplesWhoseStratumHasOneCondition) {
    Cohort cohort = small_cohort(12);
    const auto warnings = [&] {
        return warnings_of(cohort, analyse(cohort, {*find_method("ebslopes")}, {}));
    };
    for (const std::size_t sample : {0U, 1U, 2U}) cohort.samples[sample].stratum = 1;
    EXPECT_TRUE(warnings().empty());

    cohort.samples[1].stratum = 2;

    const std::string warning = warnings().at(0);
    EXPECT_NE(warning.find("rests on 9 of the 12 samples"), std::string::npos);
    for (std::size_t sample = 0; sample < 12; ++sample)
        EXPECT_EQ(warning.find('"' + cohort.samples[sample].name + '"') != std::string::npos, sample < 3);
}

TEST(Analysis, RanksTheCallsFirst) {
    const Cohort cohort = small_cohort(16, 4);
    for (const char* method : {"ebslopes", "slopes", "twostage"}) {
        const Analysis analysis =
            analyse(cohort, {*find_method(method)}, {.fdr = 0.5, .n_leading = 1'000'000});

        const auto is_called = [&](std::size_t i) { return analysis.tests[i].called(0.5); };
        EXPECT_EQ(std::ssize(analysis.leading),
                  std::ranges::count(analysis.tests, TripletStatus::ok, &TripletTest::status));
        EXPECT_TRUE(is_called(analysis.leading.at(0))) << method;
        EXPECT_TRUE(std::ranges::is_partitioned(analysis.leading, is_called)) << method;
    }
}

TEST(Analysis, KeepsTheSlopesOfTheLeadingTripletsAsIfItHadKeptAll) {
    const Cohort cohort = small_cohort(10, 2);
    for (const auto& [name, sigma] :
         {std::pair{"ebslopes", std::vector{50.0}}, {"ebslopes", {30, 60}}, {"slopes", {50}}}) {
        const Procedure procedure{*find_method(name), {.sigma = sigma, .index = {}, .niche = {}}};
        const Analysis all = analyse(cohort, procedure, {.n_leading = 1'000'000});
        for (const std::size_t n_leading : {1U, 7U, 50U}) {
            const Analysis some = analyse(cohort, procedure, {.n_leading = n_leading});

            ASSERT_EQ(some.leading, std::vector(all.leading.data(), all.leading.data() + n_leading)) << name;
            ASSERT_EQ(some.slopes.size(), n_leading * 10);
            EXPECT_EQ(
                std::memcmp(some.slopes.data(), all.slopes.data(), n_leading * 10 * sizeof(SampleSlope)), 0)
                << name;
        }
    }
}

TEST(Analysis, FitsOnce) {
    static int n_fits = 0;
    static const Method* method = nullptr;
    for (const char* name : {"twostage", "slopes", "ebslopes"}) {
        method = find_method(name);
        Method counted = *method;
        counted.fit = [](const Cohort& cohort, const FitOptions& options, Seed seed) {
            ++n_fits;
            return method->fit(cohort, options, seed);
        };
        n_fits = 0;

        const Analysis analysis = analyse(small_cohort(10), {counted}, {});

        EXPECT_EQ(analysis.slopes.empty(), !method->has_patient_slopes);
        EXPECT_EQ(n_fits, 1);
    }
}

TEST(Analysis, LeavesOutThePatientsThatTheEstimatorDoes) {
    for (const char* name : {"ebslopes", "slopes"}) {
        Procedure procedure{*find_method(name)};
        procedure.fit.index = {"A"};
        Cohort cohort = small_cohort(12);
        thin(cohort, 0, procedure.method.fewest_cells({}) - 1);
        thin(cohort, 1, procedure.method.fewest_cells({}));

        const Analysis analysis = analyse(cohort, procedure, {});

        EXPECT_EQ(analysis.dropout.at(0).participation[0], Participation::too_few_cells) << name;
        EXPECT_NE(analysis.dropout[0].participation[1], Participation::too_few_cells) << name;
        EXPECT_TRUE(std::isnan(analysis.slopes_of(0)[0].slope)) << name;
        // It takes more cells than types to tell the slopes apart.
        EXPECT_EQ(std::isnan(analysis.slopes_of(0)[1].slope),
                  procedure.method.fewest_cells({}) <= cohort.types.size())
            << name;
    }
}

TEST(Procedure, IsRefusedWhereStrataWouldBeIgnored) {
    Cohort cohort = small_cohort(8);
    for (std::uint32_t i = 0; i < 8; ++i) cohort.samples[i].stratum = i / 4;

    EXPECT_NO_THROW(check_procedure(cohort, {*find_method("ebslopes")}));
    EXPECT_TRUE(test::refuses([&] { check_procedure(cohort, {*find_method("intercept")}); },
                              "intercept would ignore. Choose --method slopes or ebslopes"));
}

}  // namespace
}  // namespace spide
