#pragma once

#include "study_arguments.hpp"

namespace spide::cli {

/// The study as a run on this store would go on with it. Throws InputError if a default store is another's.
[[nodiscard]] Study study_for_store(const Study& study, const StoreContents& store,
                                    const StudyArguments& arguments);

/// Runs the jobs that the store lacks, and tells the user how it went.
[[nodiscard]] ExitCode run_study(const Study& scenario, const StudyArguments& arguments, Crew& crew);

}  // namespace spide::cli
