#include <algorithm>
#include <csignal>
#include <iostream>
#include <random>
#include <thread>

#include "spide/store/job_counts.hpp"
#include "spide/work/job_id.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

namespace fs = std::filesystem;

class Faults : public TinyStudy {
protected:
    [[nodiscard]] JobCounts state(std::size_t replicates = 1) const {
        return fs::exists(store) ? count_jobs(study(replicates), read_store(store)) : JobCounts{};
    }
    [[nodiscard]] bool has_file(std::string_view suffix) const {
        return fs::exists(fs::path(store) += suffix);
    }

    /// The settings that make `jobs` fail as `fault` says.
    static Words faulty(const std::string& fault, const std::vector<Job>& jobs) {
        std::string ids = "STAND_IN_JOBS=";
        for (const auto& job : jobs) ids += to_string(job.id) + ",";
        return {"STAND_IN_FAULT=" + fault, ids};
    }

    [[nodiscard]] std::ptrdiff_t n_started() const {
        return std::ranges::count(read_file(folder / "log"), '\n');
    }

    /// Starts `command`, and kills one of its processes at a random moment. Returns whether that hit.
    bool run_and_kill(const Words& command, std::mt19937& random) const {
        enum Moment { start_up, first_save, last_save, among_jobs };
        const auto moment = std::min<std::size_t>(random() % 7, among_jobs);
        const auto enough_jobs = n_started() + 1 + static_cast<std::ptrdiff_t>(random() % 12);
        const std::chrono::microseconds delay{random() % (moment == start_up ? 300'000 : 50'000)};
        const auto choice = random();
        fs::remove(fs::path(store) += ".partial");

        Child child(folder.path(), Words{"STAND_IN_SLEEP_MS=40", "STAND_IN_LOG=log"} + command);
        if (moment == first_save)
            child.wait_until([&] { return has_file(".lease") && !child.err().empty(); });
        if (moment >= last_save) child.wait_until([&] { return n_started() >= enough_jobs; });
        if (moment == start_up || moment == among_jobs) std::this_thread::sleep_for(delay);
        auto victims = command.front() == stand_in.front() ? std::vector<pid_t>{} : child.ranks();
        victims.push_back(child.pid());
        auto victim = victims[choice % victims.size()];
        if (moment == first_save || moment == last_save) {
            // A save is over in a few milliseconds, so only aiming will hit one.
            victim = victims.front();
            if (child.is_running()) ::kill(victim, SIGUSR1);
            child.wait_until([&] { return has_file(".partial"); });
        }
        if (child.is_running()) ::kill(victim, SIGKILL);
        const auto ended = child.wait();
        EXPECT_TRUE(ended.code != 2 && ended.err.find("spide_mpi: ") == std::string::npos) << ended.err;
        // MPICH's mpiexec returns the bare number of a rank's signal.
        return ended.code == 128 + SIGKILL || ended.code == SIGKILL;
    }
};

/// SPIDE_KILLS sets the number of kills.
TEST_F(Faults, KillsAtRandomMomentsLoseNothingAndBlameNobody) {
    const char* setting = std::getenv("SPIDE_KILLS");
    const std::size_t n_kills = setting == nullptr ? 10 : std::stoul(setting);
    const std::size_t replicates = 20 + 5 * n_kills;
    const auto command = stand_in + Words{"--replicates", std::to_string(replicates), "--threads", "1"};
    folder.write("log", "");
    std::mt19937 random(4);
    std::size_t n_done = 0;
    std::ptrdiff_t n_in_flight = 0;
    int n_in_save = 0;

    for (std::size_t kill = 0; kill < n_kills;) {
        const auto n_ranks = static_cast<int>(random() % 4);
        if (run_and_kill((n_ranks > 0 ? mpirun(n_ranks) : Words{}) + command, random)) ++kill;
        n_in_flight += std::max(n_ranks, 1);
        n_in_save += has_file(".partial") ? 1 : 0;

        const auto now = state(replicates);
        ASSERT_GE(now.n_done, n_done) << "kill " << kill;
        ASSERT_TRUE(now.failed.empty()) << "kill " << kill;
        n_done = now.n_done;
        ASSERT_LT(n_done, 5 * replicates) << "the study ended before the kills did";
    }
    ASSERT_TRUE(exits(run(Words{"STAND_IN_LOG=log"} + command), 0));

    EXPECT_GT(n_done, 0U);
    EXPECT_TRUE(is_complete(replicates));
    const auto n_redone = n_started() - std::ssize(study(replicates).jobs());
    EXPECT_LE(n_redone, n_in_flight);
    std::cout << n_kills << " kills, " << n_in_save << " of them inside a save; " << n_done
              << " jobs were done by the last, and " << n_redone << " were started again\n";
}

TEST_F(Faults, AJobKilledWithItsRunAgainAndAgainIsNotBlamed) {
    const Words one_job{"--family", "null", "--replicates", "1"};
    for (std::ptrdiff_t kill = 1; kill <= 4; ++kill) {
        const auto log = folder.write("log", "");
        Child child(folder.path(), Words{"STAND_IN_SLEEP_MS=60000", "STAND_IN_LOG=log"} + stand_in + one_job);
        ASSERT_TRUE(child.wait_until([&] { return fs::file_size(log) > 0; }));

        // As when a scheduler ends a job: every process in turn, the job's own first.
        for (const auto pid : child.children()) ::kill(pid, SIGKILL);
        ::kill(child.pid(), SIGKILL);
        child.wait();

        EXPECT_TRUE(state().failed.empty());
    }

    EXPECT_TRUE(says(run(spide + Words{"status", store}).out, "started 4 times without finishing"));
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_TRUE(is_complete());
}

TEST_F(Faults, AJobThatThrowsIsRecordedAndTriedAgain) {
    const auto job = study().jobs()[7];

    const auto ended = run(faulty("throw", {job}) + mpirun(2) + stand_in);

    ASSERT_TRUE(exits(ended, 1));
    EXPECT_TRUE(says(ended.err, "19 of 20 jobs done, 1 failed"));
    EXPECT_TRUE(says(run(spide + Words{"status", store}).out,
                     to_string(job.id) + "  " + study().label(job) + ": the stand-in threw"));
    EXPECT_TRUE(exits(run(faulty("throw", {job}) + stand_in + Words{"--replay", to_string(job.id)}), 1));
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_EQ(n_last_run(), 1);
    EXPECT_TRUE(is_complete());
}

TEST_F(Faults, AJobThatCrashesIsSetAsideByTheNextRunAndAlone) {
    const auto job = study().jobs()[7];
    for (const auto& [fault, cause] :
         {std::pair("segv", "signal 11"), {"kill", "lack of memory"}, {"exit", "code 3"}}) {
        fs::remove(store);
        const auto command = faulty(fault, {job}) + Words{"STAND_IN_SLEEP_MS=10"} + mpirun(3) + stand_in;
        ASSERT_NE(run(command).code, 0);
        EXPECT_TRUE(state().failed.empty());

        ASSERT_TRUE(exits(run(command), 1));

        EXPECT_EQ(state().n_done, n_jobs - 1);
        const auto error = read_store(store).records.at(job.id).error.value_or("");
        EXPECT_TRUE(says(error, "set aside"));
        EXPECT_TRUE(says(error, cause));
    }
    EXPECT_TRUE(exits(run(faulty("segv", {job}) + stand_in), 1));
    ASSERT_TRUE(exits(run(spide_mpi), 0));
    EXPECT_TRUE(is_complete());
}

TEST_F(Faults, APointWhoseEveryReplicateCrashesCostsOneRun) {
    const auto tiny = study();
    std::vector<Job> jobs;
    std::ranges::copy_if(tiny.jobs(), std::back_inserter(jobs), [](const Job& job) { return job.task == 0; });
    ASSERT_TRUE(exits(run(faulty("segv", jobs) + stand_in), 128 + SIGSEGV));

    ASSERT_TRUE(exits(run(faulty("segv", jobs) + stand_in), 1));

    EXPECT_EQ(state().summary(), "16 of 20 jobs done, 4 failed, 0 missing");
}

TEST_F(Faults, AFullDiskEndsTheRunAndLeavesAStoreThatResumes) {
    const Words options{"--replicates", "20"};

    // A limit on the size of files fails writes as a full disk does, and needs no privilege.
    for (const std::string file : {".journal", ".partial"}) {
        const auto ended = run(Words{"prlimit", "--fsize=40000"} + spide_mpi + options);

        ASSERT_TRUE(exits(ended, 1));
        EXPECT_TRUE(says(ended.err, "cannot write results/tiny.h5" + file));
        EXPECT_GT(state(20).n_done, 5U);
        EXPECT_FALSE(has_file(".partial"));
    }
    ASSERT_TRUE(exits(run(spide_mpi + options), 0));
    EXPECT_TRUE(is_complete(20));
}

TEST_F(Faults, ASecondWriterIsRefusedWhileReadersAreServed) {
    const Words options{"--replicates", "200"};
    Child first(folder.path(), Words{"STAND_IN_SLEEP_MS=200"} + stand_in + options);
    ASSERT_TRUE(first.wait_until([&] { return has_file(".journal"); }));

    const auto second = run(mpirun(2) + spide_mpi + options);
    const auto status = run(spide + Words{"status", store});
    const auto exported = run(spide + Words{"export", store, "--out", "csv"});
    ::kill(first.pid(), SIGUSR1);

    EXPECT_TRUE(exits(second, 2));
    EXPECT_TRUE(says(second.err, "in use by another run (process " + std::to_string(first.pid())));
    EXPECT_TRUE(exits(status, 0));
    EXPECT_TRUE(exits(exported, 0));
    EXPECT_TRUE(fs::exists(folder / "csv/power_fdr.csv"));
    EXPECT_TRUE(exits(first.wait(), 75));
    EXPECT_EQ(read_store(store).runs.size(), 1U);
}

TEST_F(Faults, EveryCommandRefusesADamagedStoreAndLeavesIt) {
    ASSERT_TRUE(exits(run(spide_mpi + Words{"--store", "sound.h5"}), 0));
    auto bytes = read_file(folder / "sound.h5");
    bytes.at(bytes.find("simulator=")) = 'S';
    folder.write("bad.h5", bytes);

    for (const auto& command :
         {mpirun(2) + spide_mpi + Words{"--store", "bad.h5"}, spide + Words{"status", "bad.h5"},
          spide + Words{"export", "bad.h5", "--out", "csv"}, spide + Words{"report", "bad.h5"},
          spide + Words{"merge", "sound.h5", "bad.h5", "--out", "new.h5"},
          spide + Words{"merge", "sound.h5", "--out", "bad.h5"}}) {
        const auto ended = run(command);

        EXPECT_TRUE(exits(ended, 2));
        EXPECT_TRUE(says(ended.err, "bad.h5 is damaged"));
        EXPECT_EQ(read_file(folder / "bad.h5"), bytes);
        EXPECT_EQ(std::distance(fs::directory_iterator(folder.path()), {}), 4);
    }
}

}  // namespace
}  // namespace spide::test
