#include <fmt/format.h>

#include "spawn/affinity.hpp"
#include "tiny_study.hpp"

namespace spide::test {
namespace {

using Launchers = TinyStudy;

TEST_F(Launchers, ProcessesThatMpiDoesNotJoinTouchNoStore) {
    // This is all that a process sees of a launcher whose protocol its MPI does not speak.
    // As under mpirun, LeakSanitizer needs the slow unwinder to tell MPI's own leaks.
    const auto ended =
        run(Words{"SLURM_STEP_NUM_TASKS=2", "ASAN_OPTIONS=fast_unwind_on_malloc=0"} + spide_mpi);

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_TRUE(says(ended.err, "could not join them"));
    EXPECT_FALSE(std::filesystem::exists(folder / "results"));
}

TEST_F(Launchers, OneRankOfMpirunRunsInAStepOfSeveralTasks) {
    // Under Slurm, mpirun starts its daemons as such a step, and the ranks inherit its variables.
    ASSERT_TRUE(exits(run(Words{"SLURM_STEP_NUM_TASKS=2"} + mpirun(1) + spide_mpi), 0));

    EXPECT_TRUE(is_complete());
}

TEST_F(Launchers, AnMpiWithoutThreadsTouchesNoStore) {
    const auto ended = run(Words{"STAND_IN_MPI_THREAD_SINGLE=1"} + mpirun(2) + stand_in);

    EXPECT_TRUE(exits(ended, 2));
    EXPECT_NE(ended.err.find("MPI_THREAD_FUNNELED"), std::string::npos) << ended.err;
    EXPECT_FALSE(std::filesystem::exists(folder / "results"));
}

TEST_F(Launchers, ThreadsLiftOnlyABindingThatNobodyAskedFor) {
    // With one thread too many, a notice says how many cores the rank has.
    const auto n_cpus = spawn::own_cpus().size();
    const auto command = spide_mpi + Words{"--replicates", "1", "--threads", std::to_string(n_cpus + 1)};
    // Open MPI 5 binds no rank once it may oversubscribe.
    auto launcher = mpirun(1);
    std::erase_if(launcher, [](const std::string& word) { return word.ends_with(":oversubscribe"); });

    const auto by_default = run(launcher + command);
    const auto as_asked = run(launcher + Words{"--bind-to", "hwthread"} + command);

    EXPECT_TRUE(says(by_default.err, fmt::format("threads share {} core", n_cpus)));
    EXPECT_TRUE(says(as_asked.err, "threads share 1 core."));
}

}  // namespace
}  // namespace spide::test
