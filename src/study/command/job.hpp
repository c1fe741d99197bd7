#pragma once

#include "spide/study/study.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// As Domain::run, for a task that has a command: simulates, writes the input, runs the command, and scores
/// its output. Every failure is an exception; if the command ran, its message ends with what that last
/// printed.
[[nodiscard]] Record run_command_job(const Task& task, Seed seed, const CommandSite& site);

}  // namespace spide::study
