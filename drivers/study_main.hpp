#pragma once

#include <functional>

#include "spide/study/study.hpp"

namespace spide::cli {

/// Study::run, or what a test or a benchmark puts in its place.
using StudyJobFunction = std::function<Record(const Study&, const Job&)>;

/// All of spide_mpi but for how a job is computed.
[[nodiscard]] int study_main(int argc, char** argv, const StudyJobFunction& compute);

}  // namespace spide::cli
