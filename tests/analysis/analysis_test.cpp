#include "spide/analysis/analysis.hpp"

#include <algorithm>
#include <cmath>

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
    const std::vector<Contribution> given{{10, 50}, {99, 100}, {9, 100}, {10, 49}, {10, 100}};

    const Dropout dropout = find_dropout(samples, 0, given, 10, 100);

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

TEST(Procedure, IsRefusedWhereStrataWouldBeIgnoredOrHideTheCondition) {
    Cohort cohort = small_cohort(8);
    Method stratified = *find_method("slopes");
    stratified.uses_strata = true;
    for (std::uint32_t i = 0; i < 8; ++i) cohort.samples[i].stratum = i / 4;

    EXPECT_NO_THROW(check_procedure(cohort, {stratified}));
    EXPECT_TRUE(test::refuses([&] { check_procedure(cohort, {*find_method("intercept")}); },
                              "intercept would ignore"));

    for (std::uint32_t i = 0; i < 8; ++i) cohort.samples[i].stratum = i % 4;
    EXPECT_TRUE(test::refuses([&] { check_procedure(cohort, {stratified}); }, "no stratum holds both"));
}

}  // namespace
}  // namespace spide
