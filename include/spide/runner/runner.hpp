#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "spide/store/store.hpp"
#include "spide/work/workload.hpp"

namespace spide {

struct RunOptions {
    std::optional<std::size_t> threads;  ///< For each rank; by default its share of the cores.
    std::optional<double> walltime;      ///< Seconds from the start of the process.
    std::string simd;                    ///< The target for every rank; if empty, each takes its fastest.
    StudyRun provenance;                 ///< The version, commit and command to list the run under.
};

class Crew;

/// Runs workloads on all ranks, one after another, with progress on standard error. Each call goes on until
/// its jobs have ended, the wall time is over, or any rank gets SIGUSR1.
class Runner {
public:
    Runner(Crew& crew, RunOptions options);

    /// Runs those of `jobs` that turn out to be needed and have no result in the store, and saves it. `name`
    /// stands for it in messages.
    void run(const Workload& workload, std::span<const Job> jobs, StoreWriter& store, std::string_view name);
    /// Runs all of `jobs`, and stores nothing. Some records are missing if it was stopped.
    [[nodiscard]] Records run_unstored(const Workload& workload, std::span<const Job> jobs);
    /// The same, after a line that says why they are run again.
    [[nodiscard]] Records repeat(const Workload& workload, std::span<const Job> jobs,
                                 std::string_view purpose);

    [[nodiscard]] std::size_t n_ranks() const;
    /// Since the start of the process.
    [[nodiscard]] static double seconds();
    /// The part of that spent on making tables and writing stores.
    [[nodiscard]] double saving_seconds() const { return saving_seconds_; }

private:
    void brief(const Workload& workload);

    Crew& crew_;
    RunOptions options_;
    bool mustered_ = false;
    double saving_seconds_ = 0;
};

/// The body of a program that runs workloads, under any MPI launcher or none. On rank 0 it returns what
/// `lead` does. Every other rank works for rank 0, prints nothing and returns 0. Where a job that was given
/// up still runs, or a rank does not answer, the program ends from here, with the same code.
[[nodiscard]] int launch(int argc, char** argv, const Briefer& briefer,
                         const std::function<int(Crew&)>& lead);

}  // namespace spide
