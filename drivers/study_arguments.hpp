#pragma once

#include <optional>
#include <string>

#include "command_line.hpp"
#include "spide/runner/runner.hpp"
#include "spide/study/study.hpp"

namespace spide::cli {

struct StudyArguments {
    std::string scenario;
    Selection selection;
    std::filesystem::path store;
    bool store_is_default = true;
    Shard shard;
    RunOptions options;
    bool dry_run = false;
    std::optional<JobId> replay;
    std::string keep;      ///< As JobSite::keep, for the replay.
    std::string triplets;  ///< As JobSite::triplets, but as typed.
};

/// Reads the command line of spide_mpi, or throws InputError.
[[nodiscard]] StudyArguments parse_study_arguments(Arguments arguments);

}  // namespace spide::cli
