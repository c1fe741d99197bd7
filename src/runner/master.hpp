#pragma once

#include "runner/crew.hpp"
#include "spide/runner/runner.hpp"

namespace spide {

/// Rank 0's part in a run: see RunStudy.
[[nodiscard]] RunResult lead_run(const Study& study, const RunOptions& options, Crew& crew);

}  // namespace spide
