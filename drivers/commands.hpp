#pragma once

#include "command_line.hpp"

/// The commands of `spide`. Each has a file of its own and a row in the table of spide.cpp.
namespace spide::cli {

ExitCode status_command(Arguments arguments);
ExitCode export_command(Arguments arguments);
ExitCode report_command(Arguments arguments);
ExitCode merge_command(Arguments arguments);

ExitCode simulate_command(Arguments arguments);
ExitCode fit_command(Arguments arguments);
ExitCode plan_command(Arguments arguments);

ExitCode segment_command(Arguments arguments);
ExitCode compare_command(Arguments arguments);

}  // namespace spide::cli
