#pragma once

#include <string_view>

#include "runner/messages.hpp"

namespace spide {

/// The only argument of a program that was started for one job.
inline constexpr std::string_view job_process_argument = "--job-process";

/// Starts this program again for one job, and waits for it. A kill of the whole run ends the parent too,
/// so an outcome that says `died` is evidence against the job.
[[nodiscard]] message::Outcome run_in_own_process(const message::Setup& setup, message::Threads threads,
                                                  JobId job);

/// The life of the program so started.
void serve_parent(const Briefer& briefer);

}  // namespace spide
