#pragma once

#include "command_line.hpp"
#include "spide/sharing/fit_folder.hpp"

namespace spide::cli {

/// `spide fit`, with its jobs done by a crew if that has several ranks.
[[nodiscard]] ExitCode run_fit(Arguments arguments, FitCrew crew);

}  // namespace spide::cli
