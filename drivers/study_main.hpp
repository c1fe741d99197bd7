#pragma once

#include "spide/runner/runner.hpp"

namespace spide::cli {

/// All of spide_mpi but for how a job is computed, which its tests and benchmarks replace.
[[nodiscard]] int study_main(int argc, char** argv, const JobFunction& compute);

}  // namespace spide::cli
