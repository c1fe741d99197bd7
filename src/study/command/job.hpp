#pragma once

#include "study/plan/domain.hpp"

namespace spide::study {

/// As Domain::run, for a task that has a command: draws the data, writes the input, runs the command, and
/// scores its output. Every failure is an exception; if the command ran, its message ends with what that last
/// printed.
[[nodiscard]] Record run_command_job(const Task& task, const JobContext& job);

}  // namespace spide::study
