// Jobs that outlast the run, and ranks that stop or hang. A job that sleeps or hangs here would outlast the
// test's time limit, so no test needs a clock.

#include <algorithm>
#include <csignal>

#include "spide/work/job_id.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

class Stuck : public TinyStudy {
protected:
    /// The last of its task to start, so that the others show how long it should take.
    [[nodiscard]] Words hanging_job() const {
        return {"STAND_IN_FAULT=hang", "STAND_IN_JOBS=" + to_string(study().jobs().back().id)};
    }

    /// Returns once both ranks have a job, and the second is stopped.
    void stop_second_rank(Child& child) const {
        const auto log = folder / "log";
        ASSERT_TRUE(child.wait_until(
            [&] { return std::filesystem::exists(log) && std::ranges::count(read_file(log), '\n') >= 2; }));
        ::kill(child.ranks().at(1), SIGSTOP);
    }

    Words slow{"STAND_IN_SLEEP_MS=100", "STAND_IN_LOG=log"};
};

TEST_F(Stuck, TheWallTimeEndsEvenTheFirstJobsAndBlamesNone) {
    for (const Words& launcher : {Words{}, mpirun(2)}) {
        const auto ended =
            run(Words{"STAND_IN_SLEEP_MS=1000000"} + launcher + stand_in + Words{"--walltime", "0:0:3"});

        ASSERT_TRUE(exits(ended, 75));
        EXPECT_TRUE(says(ended.err, "The wall time is over"));
        EXPECT_TRUE(read_store(store).tables_current);
        EXPECT_TRUE(read_store(store).interruptions.empty());
    }
}

TEST_F(Stuck, AStoppedRankIsNamedAndItsJobGoesToAnother) {
    Child child(folder.path(), slow + mpirun(2) + stand_in);
    stop_second_rank(child);

    const auto ended = child.wait();

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.err, "has stopped answering on job"));
    EXPECT_NE(ended.err.find("Rank 1 on "), std::string::npos);
    EXPECT_TRUE(is_complete());
}

TEST_F(Stuck, AStoppedRankHoldsUpNeitherTheWallTimeNorSigusr1) {
    for (const bool by_signal : {false, true}) {
        std::filesystem::remove(folder / "log");
        const Words limit{"--replicates", "2000", "--walltime", by_signal ? "1:0:0" : "0:0:4"};
        Child child(folder.path(), slow + mpirun(2) + stand_in + limit);
        stop_second_rank(child);

        if (by_signal) ::kill(child.ranks().at(0), SIGUSR1);
        const auto ended = child.wait();

        ASSERT_TRUE(exits(ended, 75));
        EXPECT_TRUE(says(ended.err, "does not answer"));
        EXPECT_TRUE(read_store(store).tables_current);
        EXPECT_TRUE(read_store(store).interruptions.empty());
    }
}

TEST_F(Stuck, AHungRankIsNamedAndItsJobGoesToAnother) {
    const auto ended = run(hanging_job() + Words{"STAND_IN_ONCE=hung"} + mpirun(2) + stand_in);

    ASSERT_TRUE(exits(ended, 0));
    EXPECT_TRUE(says(ended.err, "on job " + to_string(study().jobs().back().id)));
    EXPECT_TRUE(is_complete());
}

TEST_F(Stuck, AJobThatAlwaysHangsDoesNotHoldUpSigusr1) {
    Child child(folder.path(), hanging_job() + stand_in);
    ASSERT_TRUE(child.wait_until([&] { return child.err().find("has spent") != std::string::npos; }));

    ::kill(child.pid(), SIGUSR1);

    EXPECT_TRUE(exits(child.wait(), 75));
}

TEST_F(Stuck, ARankThatWakesUpAgainIsHeardOnce) {
    Child child(folder.path(), slow + mpirun(2) + stand_in + Words{"--replicates", "16"});
    stop_second_rank(child);
    ASSERT_TRUE(child.wait_until([&] { return child.err().find("stopped answering") != std::string::npos; }));

    ::kill(child.ranks().at(1), SIGCONT);

    ASSERT_TRUE(exits(child.wait(), 0));
    EXPECT_EQ(n_last_run(), 80);
    EXPECT_TRUE(is_complete(16));
}

}  // namespace
}  // namespace spide::test
