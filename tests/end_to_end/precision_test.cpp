#include <algorithm>
#include <csignal>
#include <random>

#include "spide/store/job_counts.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

class TargetedStudy : public TinyStudy {
protected:
    TargetedStudy() {
        edit(R"("replicates": 4)",
             R"("replicates": {"min": 4, "max": 40, "se": {"power_raw": 0.05, "type1": 0.01}})");
    }

    /// Its tables are those of a study that ran every job up to the max, though it ran only the needed ones.
    void expect_complete_without_waste() const {
        const StoreContents contents = read_store(store);
        EXPECT_TRUE(is_complete());
        EXPECT_EQ(contents.records.size(), count_jobs(study(), contents).n_done);
        EXPECT_GT(contents.records.size(), 20);
        EXPECT_LT(contents.records.size(), 200);
    }
};

TEST_F(TargetedStudy, GivesARangeAndThenTheSameTablesOnOneAndFiveRanks) {
    const Ended dry = run(spide_mpi + Words{"--dry-run"});
    EXPECT_TRUE(says(dry.out, "20 to 200 of 20 to 200\n"));
    EXPECT_NE(dry.out.find(" to ", dry.out.find("Core-hours")), std::string::npos) << dry.out;

    for (const Words& launcher : {Words{}, mpirun(5)}) {
        std::filesystem::remove(store);

        const Ended ended = run(launcher + spide_mpi + Words{"--threads", "1"});

        ASSERT_TRUE(exits(ended, 0));
        EXPECT_TRUE(says(ended.err, "20 to 200 of 20 to 200 jobs to run"));
        EXPECT_TRUE(says(ended.err, "Target standard errors: power_raw 0.05, type1 0.01."));
        expect_complete_without_waste();
    }
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, "4 to 40 replicates"));
    EXPECT_TRUE(says(run(spide_mpi + Words{"--dry-run"}).out, " 0 of "));
}

TEST_F(TargetedStudy, KillsChangeNothing) {
    const auto log = folder.write("log", "");
    const auto n_started = [&] { return std::ranges::count(read_file(log), '\n'); };
    std::mt19937 random(1);
    for (int kill = 0; kill < 5; ++kill) {
        const auto enough = n_started() + 2 + static_cast<std::ptrdiff_t>(random() % 16);
        Child child(folder.path(), Words{"STAND_IN_SLEEP_MS=20", "STAND_IN_LOG=log"} +
                                       (kill % 2 == 0 ? Words{} : mpirun(3)) + stand_in +
                                       Words{"--threads", "1"});
        ASSERT_TRUE(child.wait_until([&] { return n_started() >= enough; }));
        ::kill(kill % 2 == 0 ? child.pid() : child.ranks().front(), SIGKILL);
        ASSERT_NE(child.wait().code, 0);
    }

    ASSERT_TRUE(exits(run(spide_mpi + Words{"--threads", "1"}), 0));

    expect_complete_without_waste();
}

TEST_F(TargetedStudy, ShardsAgree) {
    for (const std::string shard : {"1", "2"})
        ASSERT_TRUE(exits(run(spide_mpi + Words{"--threads", "1", "--shard", shard + "/2"}), 0));

    const Ended merged =
        run(spide + Words{"merge", "results/tiny-shard1.h5", "results/tiny-shard2.h5", "--out", store});

    ASSERT_TRUE(exits(merged, 0));
    EXPECT_TRUE(says(merged.err, "0 failed, 0 missing\n"));
    expect_complete_without_waste();
}

}  // namespace
}  // namespace spide::test
