#pragma once

#include <string_view>

#include "command_line.hpp"
#include "spide/runner/runner.hpp"

namespace spide::cli {

/// `spide_mpi fit`, on rank 0.
[[nodiscard]] ExitCode lead_fit(Arguments arguments, Crew& crew);

/// Readies a rank for that. Empty if the briefing is of other work.
[[nodiscard]] JobFunction join_fit(std::string_view briefing);

}  // namespace spide::cli
