// Studies with arms that are commands.

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>
#include <thread>

#include "spide/study/table_view.hpp"
#include "spide/work/job_id.hpp"
#include "support/same_tables.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

/// A killed process may take a moment to go, and one whose parent has gone may stay a zombie.
bool eventually(const std::function<bool()>& condition) {
    for (int i = 0; i < 2'000 && !condition(); ++i)
        std::this_thread::sleep_for(std::chrono::milliseconds{10});
    return condition();
}

bool is_gone(pid_t pid) {
    std::string stat;
    return !std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), stat) ||
           stat.at(stat.rfind(')') + 2) == 'Z';
}

class OwnMethods : public TinyStudy {
protected:
    static inline const std::string one_test = "(echo gene,index,niche,p; echo G01,A,B,0.5) >\"$2\"\n";
    /// It leaves a temporary file, notes its own id and its child's, and waits.
    static inline const std::string hangs =
        "trap '' TERM; mktemp; sleep 200 & echo $$ $! >pids.part; mv pids.part pids; echo waiting >&2; "
        "wait\n";

    OwnMethods() {
        fs::create_directory(scratch);
        fs::create_directory(folder / "study");
    }

    /// Writes study/tiny.json, with an arm `mine` that runs this script.
    void write_study(const std::string& script, std::string_view keys = "") const {
        folder.write("study/method.sh", script);
        folder.write("study/tiny.json", fmt::format(R"({{"replicates": 2,
            "data": {{"S": 4, "n_per": 60, "n_genes": 40, "n_markers": 4, "n_housekeeping": 20, "n_planted": 2}},
            "arms": {{"mine": {{"command": ["sh", "method.sh", "{{input}}", "{{output}}"]{}}}}},
            "families": {{"power": {{"arms": ["twostage", "mine"]}}}}}})",
                                                    keys));
    }

    [[nodiscard]] std::array<pid_t, 2> pids() const {
        std::array<pid_t, 2> ids{};
        std::istringstream(read_file(folder / "study/pids")) >> ids[0] >> ids[1];
        return ids;
    }
    [[nodiscard]] bool pids_end() const {
        return eventually([&] { return std::ranges::all_of(pids(), is_gone); });
    }

    fs::path scratch = folder / "scratch";
    Words runner{"TMPDIR=" + scratch.string(), SPIDE_MPI_PROGRAM, "study/tiny.json"};
};

TEST_F(OwnMethods, SpideFitScoresAsItsBuiltInArmInEveryKindOfFamily) {
    const auto tables_with = [&](const std::string& arm) {
        fs::remove(store);
        folder.write("tiny.json", fmt::format(R"({{"replicates": 2, "arms": {{"mine": {}}},
            "data": {{"S": 8, "n_per": 150, "field_size": 300, "beta": 3, "n_genes": 64, "n_markers": 6,
                      "n_housekeeping": 30, "n_planted": 4, "n_flat": 2}},
            "families": {{"null": {{{arms}}}, "power": {{{arms}}}, "combiner": {{{arms}}}, "pql": {{{arms}}},
                          "ctresp": {{"data": {{"beta_ct": 2}}, {arms}}}, "stress": {{{arms}}}}}}})",
                                              arm, fmt::arg("arms", R"("arms": ["twostage", "mine"])")));
        EXPECT_TRUE(exits(run(spide_mpi + Words{"--threads", "1"}), 0));
        auto tables = read_store(store).tables;
        // A command does not say how many of its fits converged.
        for (Table& table : tables) {
            std::erase_if(table.columns,
                          [](const Column& column) { return column.name.starts_with("n_not_converged"); });
        }
        return tables;
    };
    const auto expected = tables_with(R"({"method": "ebslopes", "sigma": 40})");

    const auto found = tables_with(fmt::format(
        R"({{"sigma": 40, "command": ["{}", "fit", "{{input}}", "--out", "{{output}}", "--set", "sigma={{sigma}}"]}})",
        SPIDE_PROGRAM));

    EXPECT_TRUE(same_tables(found, expected));
    const TableView power(found, "power_fdr");
    EXPECT_GT(power.number(power.rows_where({{"method", "mine"}, {"fdr", "0.2"}}).at(0), "tpr"), 0);
}

TEST_F(OwnMethods, ResumeFromAnywhereAndRunAgainAfterAnEdit) {
    write_study(one_test);
    ASSERT_TRUE(exits(run(runner + Words{"--replicates", "3"}), 0));
    ASSERT_EQ(n_last_run(), 6);

    fs::rename(folder / "study", folder / "moved here");
    const Words moved{SPIDE_MPI_PROGRAM, "tiny.json", "--store", store};
    EXPECT_TRUE(exits(Child(folder / "moved here", moved).wait(), 0));
    EXPECT_EQ(n_last_run(), 0);

    folder.write("moved here/method.sh", one_test + "# edited\n");
    EXPECT_TRUE(exits(Child(folder / "moved here", moved).wait(), 0));
    EXPECT_EQ(n_last_run(), 2);
    EXPECT_TRUE(fs::is_empty(scratch));

    fs::remove_all(folder / "moved here");
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, ": 4 of 4 jobs done"));
    for (const Words& command : {Words{"export", store, "--out", "csv"}, Words{"report", store},
                                 Words{"merge", store, "--out", "merged.h5"}}) {
        EXPECT_TRUE(exits(run(spide + command), 0)) << command.front();
    }
    EXPECT_TRUE(same_tables(read_store(folder / "merged.h5").tables, read_store(store).tables));
}

TEST_F(OwnMethods, GetTheRanksThreadsAndNothingOfTheMpiJob) {
    write_study("set -e; head -c 4 \"$1\" | grep -q HDF; env >env.$$\n" + one_test, R"(, "input": "h5ad")");

    const auto ended = run(Words{"SLURM_STEP_ID=0", "MINE=kept"} + mpirun(2) +
                           Words{SPIDE_MPI_PROGRAM, "study/tiny.json", "--threads", "3"});

    ASSERT_TRUE(exits(ended, 0));
    std::size_t n_jobs_seen = 0;
    for (const auto& entry : fs::directory_iterator(folder / "study")) {
        if (entry.path().stem() != "env") continue;
        ++n_jobs_seen;
        const std::string variables = "\n" + read_file(entry.path());
        EXPECT_TRUE(says(variables, "\nOMP_NUM_THREADS=3\n"));
        EXPECT_TRUE(says(variables, "\nMINE=kept\n"));
        for (const char* start : {"\nOMPI_", "\nPRTE_", "\nPMI", "\nHYDI_", "\nSLURM_"})
            EXPECT_EQ(variables.find(start), std::string::npos) << start;
    }
    // Both jobs, and their repetitions.
    EXPECT_EQ(n_jobs_seen, 4U);
}

TEST_F(OwnMethods, GetAllTheRanksCoresWhereOpenMpBindsItsThreads) {
    const std::string list_cores = "grep Cpus_allowed_list /proc/self/status";
    write_study(list_cores + " >cores\n" + one_test);

    ASSERT_TRUE(exits(run(Words{"OMP_PROC_BIND=true"} + runner), 0));

    EXPECT_EQ(read_file(folder / "study/cores"), run({"sh", "-c", list_cores}).out);
}

TEST_F(OwnMethods, ThatRunOutOfTimeAreKilledWithTheirChildren) {
    write_study(hangs, R"(, "timeout": 1)");

    const auto ended = run(runner + Words{"--replicates", "1"});

    EXPECT_TRUE(exits(ended, 1));
    EXPECT_TRUE(pids_end());
    EXPECT_TRUE(fs::is_empty(scratch));
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out,
                     "killed after 1 s. If it needs longer, raise the arm's timeout. Its error output "
                     "ends:\n    waiting\n"));
}

TEST_F(OwnMethods, DoNotOutliveAKilledRank) {
    write_study(hangs);
    Child rank(folder.path(), runner);
    ASSERT_TRUE(rank.wait_until([&] { return fs::exists(folder / "study/pids"); }));
    ASSERT_FALSE(fs::is_empty(scratch));

    ::kill(rank.pid(), SIGKILL);

    EXPECT_TRUE(pids_end());
    EXPECT_TRUE(eventually([&] { return fs::is_empty(scratch); }));
}

TEST_F(OwnMethods, ScratchIsRemovedByALaterRunOnceEveryProcessWasKilled) {
    write_study("if [ ! -e pids ]; then\n" + hangs + "fi\n" + one_test);
    Child rank(folder.path(), runner);
    ASSERT_TRUE(rank.wait_until([&] { return fs::exists(folder / "study/pids"); }));
    ASSERT_TRUE(exits(run(runner + Words{"--store", "beside.h5"}), 0));
    ASSERT_FALSE(fs::is_empty(scratch)) << "a folder in use was removed";

    ::kill(rank.pid(), SIGSTOP);
    for (const pid_t child : rank.children()) ::kill(child, SIGKILL);
    ::kill(pids()[1], SIGKILL);
    ::kill(rank.pid(), SIGKILL);
    rank.wait();
    ASSERT_FALSE(fs::is_empty(scratch));

    EXPECT_TRUE(exits(run(runner), 0));
    EXPECT_TRUE(fs::is_empty(scratch));
}

TEST_F(OwnMethods, WhoseProgramIsMissingAreRefusedBeforeAnyWork) {
    write_study(one_test);
    const Words no_path = Words{"PATH=" + scratch.string()} + runner;

    const auto ended = run(no_path);
    // Only the second rank lacks it.
    const auto other_rank = run(mpirun(1) + Words{"env"} + runner + Words{":", "-n", "1", "env"} + no_path);

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_TRUE(says(ended.err, R"(study/tiny.json: $.arms.mine.command: the program "sh" is not on PATH)"));
    EXPECT_TRUE(exits(other_rank, 2));
    EXPECT_TRUE(says(other_rank.err, "rank 1 on "));
    EXPECT_FALSE(fs::exists(store));
    EXPECT_TRUE(exits(run(no_path + Words{"--arm", "twostage"}), 0));
}

TEST_F(OwnMethods, RunInAReplayButNotInADryRun) {
    write_study("touch ran; echo hello\n" + one_test);
    const std::string job = to_string(load_study(folder / "study/tiny.json").jobs()[1].id);

    const auto dry = run(runner + Words{"--dry-run"});
    EXPECT_FALSE(fs::exists(folder / "study/ran"));
    const Words replay = runner + Words{"--replay", job, "--keep", "kept"};
    const auto replayed = run(replay);

    EXPECT_TRUE(says(dry.out, "--replay " + job));
    EXPECT_TRUE(exits(replayed, 0));
    EXPECT_TRUE(says(replayed.err, "hello"));
    EXPECT_TRUE(fs::exists(folder / "kept/input/cells.csv"));
    EXPECT_TRUE(fs::exists(folder / "kept/output.csv"));
    EXPECT_TRUE(exits(run(replay), 2));
    EXPECT_FALSE(fs::exists(store));
}

TEST_F(OwnMethods, BothExamplesRunUnderMpiAndAppearInTablesAndReport) {
    // tools/setup installs the packages for the system's Python, which another one may hide.
    const Words path{fmt::format("PATH=/usr/bin:{}", std::getenv("PATH"))};
    if (run(path + Words{"Rscript", "-e", "stopifnot(nzchar(system.file(package = 'Matrix')))"}).code != 0 ||
        run(path + Words{"python3", "-c", "import scipy"}).code != 0) {
        GTEST_SKIP()
            << "the examples need R with Matrix and Python with SciPy; tools/setup --lint installs them";
    }
    const Words arguments{fs::absolute("tools/examples/own-methods.json"), "--store", store, "--replicates",
                          "1"};

    ASSERT_TRUE(exits(run(path + mpirun(2) + Words{SPIDE_MPI_PROGRAM} + arguments), 0));

    const auto tables = read_store(store).tables;
    const auto value = [&](std::string_view name, const TableView::Filter& filter, std::string_view column) {
        const TableView table(tables, name);
        return table.number(table.rows_where(filter).at(0), column);
    };
    const std::string report = read_file(folder / "results/tiny.html");
    for (const std::string arm : {"r-slopes", "py-correlations"}) {
        // With 400 null genes, a valid test rejects 5% ± 1.1%.
        EXPECT_NEAR(value("null_type1", {{"method", arm}}, "type1"), 0.05, 0.04) << arm;
        EXPECT_GT(value("power_points", {{"method", arm}, {"beta", "4"}}, "power_raw"), 0.25) << arm;
        EXPECT_EQ(value("paired_differences", {{"method", arm}, {"versus", "ebslopes"}}, "type1_n"), 1)
            << arm;
        EXPECT_NE(report.find(fmt::format(R"("arm":"{}")", arm)), std::string::npos) << arm;
    }
}

}  // namespace
}  // namespace spide::test
