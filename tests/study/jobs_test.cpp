#include <algorithm>
#include <cmath>

#include "spide/error.hpp"
#include "spide/simulate/cohort.hpp"
#include "spide/study/cohort_settings.hpp"
#include "spide/work/job_id.hpp"
#include "studies.hpp"
#include "study/cohort/domain.hpp"

namespace spide::test {
namespace {

std::set<JobId> ids_of(const std::string& families, const std::string& members = R"("replicates": 1)") {
    return job_ids(study_of("{" + members + R"(, "families": {)" + families + "}}"));
}

std::size_t n_selected(const Study& study) {
    return static_cast<std::size_t>(std::ranges::count(study.jobs(), true, &Job::selected));
}

TEST(Jobs, SeedsAndIdsAreHashesOfAFixedText) {
    const Study study(R"({"seed": 7, "families": {"power": {"data": {"beta": 1.5, "S": 10},
                                     "arms": [{"arm": "fixed", "sigma": [70, 30]}]}}})",
                      "", {}, "", {{"scoring", 1}});

    const Job& job = study.jobs()[2];

    // XXH3 of "seed 7\ncohort S=10 beta=1.5\nreplicate 3", and of that with
    // "simulator 1\nfixed 1 sigma=30,70\nscoring 1 0.01,0.05,0.1,0.2\n" before its last line.
    EXPECT_EQ(study.data_set(job).seed.value, 0xc302584a3fb89c7bU);
    EXPECT_EQ(to_string(job.id), "2db936da17cefad6");
    EXPECT_EQ(study.label(job), "power: fixed, sigma=30,70, replicate 3");
}

TEST(Jobs, IdsGoToTextAndBack) {
    EXPECT_EQ(to_string(JobId{0xab}), "00000000000000ab");
    EXPECT_EQ(parse_job_id("FFFFFFFFFFFFFFfe"), JobId{0xfffffffffffffffe});
    for (const char* wrong : {"", "ab", "00000000000000ag", "-000000000000001", "000000000000000ab"}) {
        EXPECT_THROW(std::ignore = parse_job_id(wrong), InputError) << wrong;
    }
}

TEST(Jobs, WhatCannotChangeARecordMakesNoNewJob) {
    const std::set<JobId> plain = ids_of(R"("power": {})");

    EXPECT_EQ(ids_of(R"("power": {"data": {"S": 24.0, "layout": "gradient", "beta_ct": -0.0}})"), plain);
    EXPECT_EQ(ids_of(R"("other": {"kind": "combiner"}, "power": {})"), plain);
    EXPECT_EQ(ids_of(R"("power": {"grid": {"combine": ["brown", "cauchy"], "df.method": ["between"]}})"),
              plain);
    EXPECT_EQ(ids_of(R"("power": {"grid": {"min.cells": [5, 9], "sigma": [[50, 50]]}})"), plain);
    EXPECT_EQ(
        ids_of(R"("power": {"arms": ["a"]})", R"("replicates": 1, "arms": {"a": {"method": "intercept"}})"),
        plain);
    EXPECT_EQ(ids_of(R"("power": {})", R"("replicates": 1, "fdr": [0.1])"), plain);
    EXPECT_EQ(ids_of(R"("power": {"grid": {"re.prop": [0.5, 1]}, "arms": ["fixed"]})").size(), 1U);
}

TEST(Jobs, AnOptionThatIsLeftOutOfTheHashChangesNoResult) {
    const study::Domain& domain = study::cohort_domain();
    const study::Settings data{{"S", 10.0},        {"n_per", 400.0},         {"n_genes", 32.0},
                               {"n_markers", 4.0}, {"n_housekeeping", 12.0}, {"n_planted", 2.0}};
    const study::Settings changed{{"design", "niche-only"}, {"re.prop", 0.9},
                                  {"re.maxit", 1.0},        {"psi.cells", 50.0},
                                  {"min.cells", 110.0},     {"depth", "none"},
                                  {"gate", "all"},          {"df.method", "between"},
                                  {"combine", "brown"},     {"test", std::vector<std::string>{"pooled"}},
                                  {"condition", "stage"},   {"covariates", std::vector<std::string>{"age"}}};
    for (const study::DomainMethod& method : domain.methods) {
        study::Task task{&domain, &method, data, {}, {0.05}, true};
        const auto arrays = [&] {
            auto all = domain.run(task, {{}, Seed{1}, 1, {}}).arrays;
            // The t of an untested gene is NaN, which would not equal itself.
            std::ranges::replace_if(
                all.at("t"), [](float t) { return std::isnan(t); }, 0);
            return all;
        };
        const auto plain = arrays();

        for (const std::string_view option : method.ignored_options) {
            task.options.emplace(option, changed.at(std::string(option)));
        }

        EXPECT_EQ(arrays(), plain) << method.name;
    }
}

TEST(Jobs, WhatCanChangeARecordMakesANewJob) {
    std::set<JobId> ids = ids_of(R"("power": {"arms": ["intercept", "slope"]})");

    ids.merge(ids_of(R"("power": {})", R"("replicates": 1, "seed": 18446744073709551615)"));
    ids.merge(ids_of(R"("power": {})", R"("replicates": 1, "fdr": [0.03])"));
    ids.merge(ids_of(R"("power": {"sweeps": {"a": {"beta": [2.0000000000000004]}, "b": {"re.maxit": [3]},
                                             "c": {"index": ["A"]}, "d": {"niche": ["A"]}}})"));

    EXPECT_EQ(ids.size(), 8U);
}

TEST(Jobs, AnEditAddsOnlyItsOwnJobs) {
    const auto before = ids_of(R"("power": {"grid": {"S": [4, 10]}})", R"("replicates": 2)");

    const auto after = ids_of(R"("power": {"grid": {"S": [16, 10, 4]}, "arms": ["fixed", "intercept"]})",
                              R"("replicates": 3)");

    EXPECT_TRUE(std::ranges::includes(after, before));
    EXPECT_EQ(after.size(), 3U * 2 * 3);
}

TEST(Jobs, ArmsShareTheirDataAndNothingElseDoes) {
    const Study study = study_of(
        R"({"replicates": 3, "families": {"power": {"grid": {"S": [4, 6], "sigma": [30, 50]}, "arms": ["fixed", "slope"]}}})");

    std::set<std::uint64_t> seeds;
    for (const Job& job : study.jobs()) seeds.insert(study.data_set(job).seed.value);

    EXPECT_EQ(study.jobs().size(), 3U * 2 * 2 * 2);
    EXPECT_EQ(seeds.size(), 3U * 2);
}

TEST(Jobs, ASelectionPicksJobsAndKeepsTheStudy) {
    const std::string text = R"({"replicates": 4, "families": {"null": {"arms": ["fixed", "intercept"]},
                                 "combiner": {"grid": {"beta": [0, 2]}}}})";
    const Study whole = study_of(text);

    const Study part = study_of(text, {2, {"Combiner"}, {"intercept"}});

    EXPECT_EQ(n_selected(whole), 12U);
    EXPECT_EQ(n_selected(part), 4U);
    EXPECT_EQ(part.resolved(), whole.resolved());
    EXPECT_EQ(n_selected(study_of(text, {5, {}, {}})), 15U);
    EXPECT_EQ(part.families(part.jobs()[1]), (std::vector<std::string>{"null", "combiner"}));
    for (const Job& job : part.jobs()) EXPECT_EQ(part.find(job.id), &job);
    EXPECT_EQ(part.find(JobId{1}), nullptr);
    for (const Selection& wrong :
         {Selection{0, {}, {}}, Selection{{}, {"nul"}, {}}, Selection{{}, {}, {"slope"}},
          Selection{{}, {"combiner"}, {"fixed"}}, Selection{SIZE_MAX, {}, {}}}) {
        EXPECT_THROW(study_of(text, wrong), InputError);
    }
}

TEST(Jobs, LargerJobsCostMore) {
    const Study study = study_of(R"({"families": {"power": {"grid": {"n_per": [100, 1000]}}}})");

    EXPECT_GT(study.jobs()[1].cost, 2 * study.jobs()[0].cost);
    EXPECT_GT(study.jobs()[1].memory_bytes, 10'000U * 24 * 1000);
    EXPECT_LT(study.jobs()[1].memory_bytes, std::size_t{1} << 30);
}

TEST(Jobs, TheDataSetOfAJobIsTheOneThatItScored) {
    const Study study = study_of(small_scenario(R"("families": {"power": {"data": {"min_total": 60}}})"));
    const Job& job = study.jobs()[1];

    const Record record = study.run(job);
    const DataSet data = study.data_set(job);
    const Cohort cohort = simulate_cohort(parse_cohort_parameters(data.assignments), data.seed).cohort;

    ASSERT_EQ(record.error, std::nullopt);
    EXPECT_EQ(record.job, job.id);
    EXPECT_LT(cohort.genes.size(), 96U);
    EXPECT_EQ(record.metrics.at("n_genes"), static_cast<double>(cohort.genes.size()));
    EXPECT_EQ(study.run(job).arrays, record.arrays);
}

TEST(Jobs, AJobThatThrowsLeavesItsMessage) {
    const Study study =
        study_of(small_scenario(R"("families": {"power": {"data": {"min_total": 1e9, "n_planted": 0}}})"));

    const Record record = study.run(study.jobs()[0]);

    EXPECT_NE(record.error.value_or(""), "");
    EXPECT_TRUE(study.tables({{record.job, record}}).empty());
}

TEST(Jobs, NoJobsTakeNoTimeAndSomeTakeSome) {
    const Study study = study_of(small_scenario(R"("families": {"power": {"arms": ["fixed"]}})"));

    EXPECT_EQ(study.estimate_seconds({}), 0);
    EXPECT_GT(study.estimate_seconds(study.jobs().first(1)), 0);
}

}  // namespace
}  // namespace spide::test
