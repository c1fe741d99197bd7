#pragma once

#include <filesystem>
#include <string>

#include "spide/work/job_id.hpp"

namespace spide {

/// Where a study's jobs run, and what they leave beside their records.
struct JobSite {
    std::string folder;  ///< The scenario's, absolute. Commands start there. If empty, none may run.
    bool echo = false;   ///< Whether to show each command and all that it prints, on standard error.
    std::string keep{};  ///< If not empty, a folder that gets the input and output of a job's commands.
    std::string
        triplets{};  ///< If not empty, an absolute folder that gets each cohort job's tests and truth.

    [[nodiscard]] std::filesystem::path triplets_of(JobId job) const {
        return std::filesystem::path(triplets) / (to_string(job) + ".csv.gz");
    }
};

}  // namespace spide
