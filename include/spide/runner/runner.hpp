#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "spide/runner/tally.hpp"
#include "spide/store/store.hpp"
#include "spide/study/study.hpp"

namespace spide {

/// Computes a job: Study::run, or what a test or a benchmark puts in its place.
using JobFunction = std::function<Record(const Study&, const Job&)>;

struct RunOptions {
    std::filesystem::path store;
    Shard shard;
    std::optional<std::size_t> threads;  ///< For each rank; by default its share of the cores.
    std::optional<double> walltime;      ///< Seconds from the start of the process.
    std::string simd;                    ///< The target for every rank; if empty, each takes its fastest.
    StudyRun provenance;                 ///< The version, commit and command to list the run under.
};

struct RunResult {
    Tally tally;           ///< Of the jobs asked for. Some are missing only if the run was stopped.
    std::string failures;  ///< As explain_jobs gives them.
    std::string headline;
    double seconds = 0;
    double saving_seconds = 0;  ///< The part of `seconds` spent on making tables and writing files.
};

/// Runs the jobs that the store lacks on all ranks, with progress on standard error, until they are done,
/// the wall time is nearly over, or any rank gets SIGUSR1. It may be called once.
using RunStudy = std::function<RunResult(const Study&, const RunOptions&)>;

/// The body of a program that runs studies, under any MPI launcher or none. On rank 0 it returns what
/// `lead` does. Every other rank works for rank 0, prints nothing and returns 0.
[[nodiscard]] int launch(int argc, char** argv, const JobFunction& compute,
                         const std::function<int(const RunStudy&)>& lead);

}  // namespace spide
