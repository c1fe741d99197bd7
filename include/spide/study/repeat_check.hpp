#pragma once

#include <functional>
#include <span>
#include <vector>

#include "spide/study/study.hpp"

namespace spide {

/// Runs jobs without storing them. Some records are missing if it was stopped.
using Repeat = std::function<Records(std::span<const Job>)>;

struct RepeatOptions {
    /// Jobs to repeat of each command, if it has so many design points: its first, its latest, then others.
    std::size_t n_jobs = 2;
    /// A command is passed over unless it has a result that ended at this time or later.
    double since = 0;
};

/// The commands' names, by what repeating their finished jobs showed.
struct RepeatFindings {
    bool finished = true;              ///< If not, it was stopped, and nothing is known.
    std::vector<std::string> changed;  ///< They now give another result, twice over.
    std::vector<std::string> erratic;  ///< They give another result each time.
    Versions editions;                 ///< The next of each changed command.
};

/// Finds the selected commands that no longer give the results in `records`, as when a module that one
/// imports was edited. Throws std::runtime_error if a job fails when tried again, since that leaves the
/// question open.
[[nodiscard]] RepeatFindings repeat_commands(const Study& study, const Records& records, const Repeat& repeat,
                                             const RepeatOptions& options);

}  // namespace spide
