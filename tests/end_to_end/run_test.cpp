#include <algorithm>
#include <csignal>

#include "spide/numerics/simd.hpp"
#include "spide/report/study_page.hpp"
#include "spide/work/job_id.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;
using Running = TinyStudy;

TEST_F(Running, RanksAndThreadsChangeNoTable) {
    const std::vector<std::pair<Words, std::string>> launches{
        {spide_mpi + Words{"--threads", "1"}, "1 rank × 1 thread, "},
        {spide_mpi + Words{"--threads", "2"}, "1 rank × 2 threads, "},
        {mpirun(1) + spide_mpi + Words{"--threads", "2"}, "1 rank × 2 threads, "},
        {mpirun(3) + spide_mpi + Words{"--threads", "1"}, "3 ranks × 1 thread, "}};
    for (const auto& [command, first_line] : launches) {
        fs::remove(store);

        const auto ended = run(command);

        ASSERT_TRUE(exits(ended, 0));
        EXPECT_TRUE(says(ended.err.substr(0, ended.err.find('\n')), first_line + simd_target()));
        EXPECT_EQ(
            ended.out.substr(0, ended.out.find("Report: ")),
            report::study_findings(study(), read_store(store)) + study().headline(read_store(store).records));
        EXPECT_TRUE(is_complete());
    }
}

TEST_F(Running, TwentyReplicatesAndTwentyMoreEqualForty) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates", "20"}), 0));

    ASSERT_TRUE(exits(run(mpirun(2) + spide_mpi + Words{"--replicates", "40"}), 0));

    EXPECT_EQ(n_last_run(), 100);
    EXPECT_TRUE(is_complete(40));
}

TEST_F(Running, FourMergedShardsEqualOneRun) {
    Words merge{"merge", "--out", "results/tiny.h5"};
    for (const std::string shard : {"3", "1", "4", "2"}) {
        ASSERT_TRUE(exits(run(spide_mpi + Words{"--shard", shard + "/4"}), 0));
        merge.push_back("results/tiny-shard" + shard + ".h5");
    }

    ASSERT_TRUE(exits(run(spide + merge), 0));
    ASSERT_TRUE(exits(run(spide + merge), 0));

    EXPECT_TRUE(is_complete());
    std::size_t n_computed = 0;
    for (const auto& each : read_store(store).runs) n_computed += static_cast<std::size_t>(each.jobs_done);
    EXPECT_EQ(n_computed, n_jobs);
}

TEST_F(Running, MergingIntoAStoreKeepsItsResults) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--family", "null"}), 0));
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--family", "power", "--store", "power.h5"}), 0));

    ASSERT_TRUE(exits(run(spide + Words{"merge", "power.h5", "--out", "results/tiny.h5"}), 0));

    EXPECT_TRUE(is_complete());
}

TEST_F(Running, BegunOnAvx512AndResumedOnAvx2EqualsEither) {
    if (simd_targets().front() != "AVX512") GTEST_SKIP() << "this CPU has no AVX-512";
    ASSERT_TRUE(exits(run(Words{"SPIDE_SIMD=AVX512"} + spide_mpi + Words{"--replicates", "2"}), 0));

    ASSERT_TRUE(exits(run(Words{"SPIDE_SIMD=avx2"} + mpirun(2) + spide_mpi), 0));

    EXPECT_EQ(read_store(store).runs.at(0).simd, "AVX512");
    EXPECT_EQ(read_store(store).runs.at(1).simd, "AVX2");
    for (const auto* target : {"AVX2", "AVX512"}) {
        use_simd_target(target);
        EXPECT_TRUE(is_complete()) << target;
    }
}

TEST_F(Running, AnEditRunsExactlyTheNewJobsAndForgetsNone) {
    struct Edit {
        const char* from;
        const char* to;
        std::int64_t n_new;
    };
    ASSERT_TRUE(exits(run(spide_mpi), 0));

    for (const auto& [from, to, n_new] : {Edit{"[4, 6]", "[4, 8]", 8},
                                          {R"(["intercept"])", R"(["intercept", "fixed"])", 4},
                                          {R"("n_per": 60)", R"("n_per": 61)", 24},
                                          {R"("n_per": 61)", R"("n_per": 60.0)", 0},
                                          {"[4, 8]", "[4, 6, 8]", 0}}) {
        edit(from, to);

        ASSERT_TRUE(exits(run(spide_mpi), 0));

        EXPECT_EQ(n_last_run(), n_new) << to;
        EXPECT_TRUE(is_complete()) << to;
    }
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, "also keeps 24 jobs"));
}

TEST_F(Running, ASelectionRunsItsPartAndLosesNothing) {
    const std::vector<std::pair<Words, std::int64_t>> parts{
        {{"--replicates", "1"}, 5}, {{"--family", "null"}, 3}, {{"--arm", "fixed"}, 6}, {{}, 6}};
    for (const auto& [selection, n_new] : parts) {
        ASSERT_TRUE(exits(run(spide_mpi + selection), 0));
        EXPECT_EQ(n_last_run(), n_new);
    }

    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates", "1", "--family", "power", "--arm", "fixed"}), 0));

    EXPECT_TRUE(is_complete());
}

TEST_F(Running, RaisedReplicatesStayInTheTablesOfLaterRuns) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates=6"}), 0));

    for (const Words& selection : {Words{"--family", "null"}, Words{"--replicates", "5"}, Words{}}) {
        ASSERT_TRUE(exits(run(spide_mpi + selection), 0));

        EXPECT_TRUE(is_complete(6));
    }
}

TEST_F(Running, ResultsThatARunOrAMergeLeavesOutsideTheTablesAreCounted) {
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    fs::copy(store, folder / "old.h5");
    edit(R"("replicates": 4)", R"("replicates": 3)");

    EXPECT_TRUE(says(run(spide_mpi).err, "keeps 5 results outside its tables"));
    EXPECT_TRUE(says(run(spide + Words{"merge", store, "--out", "old.h5"}).err, "keeps 5 results outside"));
}

TEST_F(Running, AJournalWithoutItsStoreLooksAlikeToEveryCommand) {
    {
        const Study tiny = study();
        StoreWriter writer(store);
        writer.edit().hold(tiny.held());
        writer.save({});
        writer.add(tiny.run(tiny.jobs().front()));
        writer.flush();
    }
    fs::remove(store);

    EXPECT_TRUE(says(run(spide + Words{"status", store}).err, "its journal"));
    EXPECT_TRUE(says(run(spide_mpi + Words{"--dry-run"}).out, "19 of 20"));
    EXPECT_TRUE(says(run(spide_mpi).err, "19 of 20 jobs to run"));
}

TEST_F(Running, ExportReplacesNothingUnaskedAndNamesWhatIsNotItsOwn) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--family", "null"}), 0));
    fs::create_directory(folder / "csv");
    const auto mine = folder.write("csv/replicates.csv", "mine");
    const auto other = folder.write("csv/power_fdr.csv", "other");
    const Words command = spide + Words{"export", store, "--out", "csv"};

    EXPECT_TRUE(exits(run(command), 2));
    EXPECT_EQ(read_file(mine), "mine");
    EXPECT_FALSE(fs::exists(folder / "csv/null_type1.csv"));

    EXPECT_TRUE(says(run(command + Words{"--force"}).err, "not from this export: power_fdr.csv\n"));
    EXPECT_NE(read_file(mine), "mine");
    EXPECT_EQ(read_file(other), "other");
}

TEST_F(Running, WalltimeStopsWith75AndTheNextRunFinishes) {
    const Words many{"--replicates", "5"};

    ASSERT_TRUE(
        exits(run(Words{"STAND_IN_SLEEP_MS=100"} + stand_in + many + Words{"--walltime", "0:0:1"}), 75));

    EXPECT_TRUE(read_store(store).tables_current);
    EXPECT_TRUE(read_store(store).interruptions.empty());
    ASSERT_TRUE(exits(run(spide_mpi + many), 0));
    EXPECT_TRUE(is_complete(5));
}

TEST_F(Running, Sigusr1ToMpirunOrToOneRankStopsWith75) {
    for (const bool to_rank : {false, true}) {
        Child child(folder.path(),
                    Words{"STAND_IN_SLEEP_MS=100"} + mpirun(2) + stand_in + Words{"--replicates", "200"});
        ASSERT_TRUE(child.wait_until([&] { return fs::exists(folder / "results/tiny.h5.journal"); }));

        ::kill(to_rank ? child.ranks().at(1) : child.pid(), SIGUSR1);

        ASSERT_TRUE(exits(child.wait(), 75));
        EXPECT_GE(n_last_run(), 2);
        EXPECT_FALSE(fs::exists(folder / "results/tiny.h5.journal"));
        EXPECT_TRUE(read_store(store).interruptions.empty());
    }
}

TEST_F(Running, DryRunAndReplayWriteNothing) {
    const auto tiny = study();
    const auto& job = tiny.jobs().back();

    const auto dry = run(mpirun(2) + spide_mpi + Words{"--dry-run"});
    const auto replay = run(spide_mpi + Words{"--replay", to_string(job.id)});

    EXPECT_TRUE(exits(dry, 0));
    for (const auto* text : {"20 of 20", "Core-hours", "Memory for a rank"}) EXPECT_TRUE(says(dry.out, text));
    // The jobs need less than 1 MB, and no process that has started MPI is that small.
    EXPECT_GT(std::stoi(dry.out.substr(dry.out.rfind(':') + 1)), 5);
    EXPECT_TRUE(exits(replay, 0));
    EXPECT_TRUE(says(replay.out, tiny.label(job)));
    EXPECT_TRUE(says(replay.out, "  " + tiny.run(job).metrics.begin()->first + " = "));
    EXPECT_FALSE(fs::exists(folder / "results"));
}

TEST_F(Running, StatusExportAndDryRunDescribeAPartialStore) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--replicates", "3"}), 0));
    const auto before = read_file(store);

    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, ": 15 of 20 jobs done, 0 failed, 5 missing"));
    EXPECT_TRUE(says(run(spide_mpi + Words{"--dry-run"}).out, "5 of 20"));
    ASSERT_TRUE(exits(run(spide + Words{"export", store, "--out", "csv"}), 0));

    for (const auto& table : read_store(store).tables) {
        const auto csv = read_file(folder / "csv" / (table.name + ".csv"));
        const auto n_rows =
            std::visit([](const auto& values) { return std::ssize(values); }, table.columns[0].values);
        EXPECT_TRUE(csv.starts_with(table.columns[0].name + ","));
        EXPECT_EQ(std::ranges::count(csv, '\n'), 1 + n_rows) << table.name;
    }
    EXPECT_TRUE(fs::exists(folder / "csv/replicates.csv"));
    EXPECT_EQ(read_file(store), before);
}

TEST_F(Running, BadInputGetsOneMessageAndTouchesNoStore) {
    folder.write("cut.json", R"({"families": {)");
    folder.write("deep.json", std::string(100'000, '['));
    folder.write("huge.json", R"({"data": {"n_genes": 1e15}, "families": {"null": {"arms": ["fixed"]}}})");
    const Words program{SPIDE_MPI_PROGRAM};
    std::vector<Words> commands{Words{"SPIDE_SIMD=mmx"} + mpirun(3) + spide_mpi,
                                mpirun(3) + spide_mpi + Words{"--nope"},
                                mpirun(3) + program + Words{"cut.json"}, program};
    for (const auto* file : {"none.json", "deep.json", "huge.json", "."})
        commands.push_back(program + Words{file});
    for (const auto* option :
         {"--shard=0/4", "--shard=5/4", "--shard=2", "--threads=0", "--threads=-1", "--replicates=1.5",
          "--walltime=30:00", "--walltime=1:x:0", "--family=nul", "--arm=none", "--replay=xyz",
          "--replay=0000000000000000", "--store=.", "--store=tiny.json", "extra.json"}) {
        commands.push_back(spide_mpi + Words{option});
    }

    for (const auto& command : commands) {
        const auto ended = run(command);

        EXPECT_TRUE(exits(ended, 2)) << command.back();
        EXPECT_TRUE(says(ended.err, "spide_mpi: ")) << command.back();
        EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 4) << command.back();
    }
}

}  // namespace
}  // namespace spide::test
