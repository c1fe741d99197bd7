#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/runner/backlog.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "studies.hpp"
#include "support/same_tables.hpp"

namespace spide::test {
namespace {

constexpr std::string_view two_families = R"(
    "null": {"arms": ["fixed"]},
    "power": {"sweeps": {"effect": {"beta": [1, 4]}, "samples": {"S": [4]}}, "arms": ["fixed", "twostage"]})";
constexpr std::string_view usual_targets = R"({"min": 4, "max": 40, "se": {"power_raw": 0.05}})";

Study targeted(std::string_view replicates, std::string_view families = two_families,
               const Selection& selection = {}) {
    return study_of(
        fmt::format(R"({{"data": {{"S": 4, "n_per": 60, "field_size": 200, "n_genes": 64, "beta": 4,
        "n_markers": 6, "n_housekeeping": 30, "n_planted": 4, "n_flat": 2}},
        "replicates": {}, "families": {{{}}}}})",
                    replicates, families),
        selection);
}

const Record& result_of(const Study& study, const Job& job) {
    static Records known;
    set_thread_count(1);
    if (!known.contains(job.id)) known[job.id] = study.run(job);
    return known.at(job.id);
}

StoreContents with_every_job(const Study& study) {
    StoreContents store;
    for (const Job& job : study.jobs()) store.add(result_of(study, job));
    return store;
}

/// Ends the jobs that a backlog releases, in a random order. Returns how many.
std::size_t work_off(const Study& study, StoreContents& store, unsigned seed, Shard shard = {},
                     std::size_t limit = SIZE_MAX) {
    std::mt19937 random(seed);
    Backlog backlog(study, store);
    std::vector<QueuedJob> running = backlog.open(jobs_to_run(study, shard)).jobs;
    std::size_t n_ended = 0;
    for (; !running.empty() && n_ended < limit; ++n_ended) {
        std::swap(running[random() % running.size()], running.back());
        const Job job = running.back();
        running.pop_back();
        store.add(result_of(study, job));
        std::ranges::copy(backlog.ended(job).jobs, std::back_inserter(running));
    }
    return n_ended;
}

TEST(Precision, TablesAndJobsDoNotDependOnOrderInterruptionsOrShards) {
    const Study study = targeted(usual_targets);
    const StoreContents whole = with_every_job(study);
    const std::size_t n_needed = count_jobs(study, whole).n_done;
    ASSERT_LT(n_needed, study.jobs().size());

    for (unsigned seed = 1; seed <= 5; ++seed) {
        StoreContents resumed;
        std::size_t n_run = 0;
        while (const std::size_t n = work_off(study, resumed, seed, {}, 7 * seed)) n_run += n;
        StoreContents merged;
        for (std::size_t number = 1; number <= seed; ++number) {
            StoreContents shard;
            work_off(study, shard, seed, {number, seed});
            merged.merge(std::move(shard));
        }

        EXPECT_EQ(n_run, n_needed);
        for (const StoreContents* store : {&resumed, &merged}) {
            EXPECT_TRUE(same_tables(study.tables(store->records), study.tables(whole.records)));
            EXPECT_TRUE(
                same_tables({study.replicate_table(store->records)}, {study.replicate_table(whole.records)}));
            EXPECT_EQ(study.headline(store->records), study.headline(whole.records));
            EXPECT_TRUE(count_jobs(study, *store).undecided.empty());
        }
    }
}

TEST(Precision, EachPointMeetsItsTargetsOrIsMarked) {
    std::set<std::string> marks;
    for (const double target : {0.02, 0.04, 0.06}) {
        const Study study = targeted(fmt::format(R"({{"max": 40, "se": {{"power_raw": {}}}}})", target));
        const Records records = with_every_job(study).records;
        const auto tables = study.tables(records);
        const TableView table(tables, "power_points");

        for (std::size_t row = 0; row < table.n_rows(); row += 2) {
            const double n = table.number(row, "power_raw_n");
            const double worst =
                std::max(table.number(row, "power_raw_se"), table.number(row + 1, "power_raw_se"));
            const auto fixed = targeted(fmt::to_string(n)).tables(records);

            EXPECT_EQ(table.number(row + 1, "power_raw_n"), n);
            EXPECT_EQ(table.text(row, "reached_max"), worst > target ? "TRUE" : "FALSE");
            EXPECT_TRUE(worst <= target || n == 40);
            EXPECT_EQ(table.number(row, "power_raw"),
                      TableView(fixed, "power_points").number(row, "power_raw"));
            marks.insert(table.text(row, "reached_max"));
        }
        for (const Table& each : tables) EXPECT_TRUE(TableView(each).has("reached_max")) << each.name;
        // No table of a null family has that metric.
        EXPECT_EQ(cell(tables, "null_type1", {}, "type1_n"), 10);
    }
    EXPECT_EQ(marks.size(), 2);
}

TEST(Precision, APointDoesNotDependOnOthersThatShareItsJobs) {
    const Study study =
        targeted(R"({"max": 40, "se": {"type1": 1, "fdp_all": 1e-6}})",
                 R"("null": {"arms": ["fixed"]}, "combiner": {"data": {"beta": 0}, "arms": ["fixed"]})");
    StoreContents store;

    EXPECT_EQ(work_off(study, store, 1), 40);

    const auto tables = study.tables(store.records);
    EXPECT_EQ(cell(tables, "null_type1", {{"reached_max", "FALSE"}}, "type1_n"), 10);
    EXPECT_EQ(cell(tables, "gene_outcomes", {{"family", "combiner"}, {"reached_max", "TRUE"}}, "n_genes_n"),
              40);
}

TEST(Precision, RunsTheReferenceOfAPointAsFarAsThePoint) {
    const Study study = targeted(R"({"min": 2, "max": 6, "se": {"cor": 1e-6}})", R"("pql": {})");
    StoreContents store;

    EXPECT_EQ(work_off(study, store, 1), 12);

    const auto tables = study.tables(store.records);
    EXPECT_EQ(cell(tables, "pql_accuracy", {}, "cor_n"), 6);
    EXPECT_EQ(cell(tables, "pql_timing", {{"re.prop", "1"}}, "tau2_n"), 2);
}

TEST(Precision, ArmsRunOneAtATimeEndInTheSameTables) {
    const Study study = targeted(usual_targets);
    StoreContents store;

    for (const std::string arm : {"twostage", "fixed"})
        work_off(targeted(usual_targets, two_families, {{}, {}, {arm}}), store, 1);
    work_off(study, store, 1);

    EXPECT_EQ(store.records.size(), count_jobs(study, store).n_done);
    EXPECT_TRUE(same_tables(study.tables(store.records), study.tables(with_every_job(study).records)));
}

TEST(Precision, FailuresStopNothingAndLeaveNoTraceOnceMended) {
    const Study study = targeted(usual_targets);
    StoreContents store;
    for (const Job& job : count_jobs(study, store).left()) store.add({job.id, 0, "it failed", {}, {}});
    const JobCounts counts = count_jobs(study, store);
    EXPECT_EQ(counts.failed.size(), 5 * 4);
    EXPECT_TRUE(counts.missing.empty() && counts.undecided.empty());
    EXPECT_NE(study.precision_summary(store.records).find("within them: 0 of 4"), std::string::npos);

    work_off(study, store, 1);

    EXPECT_TRUE(same_tables(study.tables(store.records), study.tables(with_every_job(study).records)));
}

TEST(Precision, SaysWhatItLeavesOutAndWhichPointsFellShort) {
    const Study study = targeted(usual_targets);
    const StoreContents store = with_every_job(study);

    EXPECT_NE(note_of_other_results(study, store).find("beyond the replicates"), std::string::npos);
    EXPECT_NE(targeted(R"({"max": 12, "se": {"tpr": 1e-6}})")
                  .precision_summary(store.records)
                  .find("max of 12 replicates: 3 (power: beta=1; power: beta=4; power: S=4)"),
              std::string::npos);
    EXPECT_EQ(targeted("12").precision_summary(store.records), "");
}

TEST(Precision, ReadsBackAndKeepsTheJobsOfAFixedNumber) {
    const Study study = targeted(R"({"MAX": 5, "Se": {"TPR": 0.01}})");

    EXPECT_EQ(study_of(study.resolved()).resolved(), study.resolved());
    EXPECT_EQ(study.resolved(), targeted(R"({"min": 5, "max": 5, "se": {"tpr": 0.01}})").resolved());
    EXPECT_EQ(job_ids(study), job_ids(targeted("5")));
    EXPECT_EQ(targeted(usual_targets, two_families, {50, {}, {}}).resolved(),
              targeted(R"({"min": 4, "max": 50, "se": {"power_raw": 0.05}})").resolved());
}

TEST(Precision, RefusesTargetsThatCannotWork) {
    for (const auto& [replicates, expected] : std::vector<std::pair<std::string, std::string>>{
             {R"({"se": {"tpr": 0.1}})", R"($.replicates: give a number, or a "max")"},
             {R"({"max": 9})", "and targets"},
             {R"({"max": 9, "se": {}})", "and targets"},
             {R"({"max": 9, "se": 0.1})", "$.replicates.se"},
             {R"({"min": 10, "max": 9, "se": {"tpr": 0.1}})", R"("min" is above "max")"},
             {R"({"min": 1, "max": 9, "se": {"tpr": 0.1}})", "$.replicates.min"},
             {R"({"max": 9, "se": {"tpr": 0}})", "$.replicates.se.tpr"},
             {R"({"max": 9, "se": {"typ1": 0.1}})", R"(Did you mean "type1"?)"},
             {R"({"max": 9, "se": {"spurious": 0.1}})", "metric of this scenario's families"},
             {R"({"max": 9, "se": {"fit_seconds": 0.1}})", "metric of this scenario's families"},
             {R"({"max": 9, "tpr": 0.1})", "$.replicates.tpr"}}) {
        try {
            targeted(replicates);
            ADD_FAILURE() << replicates;
        } catch (const InputError& error) {
            EXPECT_NE(std::string_view(error.what()).find(expected), std::string::npos) << error.what();
        }
    }
}

}  // namespace
}  // namespace spide::test
