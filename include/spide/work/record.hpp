#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace spide {

/// A hash of everything that decides a job's result.
struct JobId {
    std::uint64_t value = 0;

    // NOLINTNEXTLINE(modernize-use-nullptr): it takes the 0 of the generated comparison for a pointer.
    friend auto operator<=>(JobId, JobId) = default;
};

/// What a job leaves behind. Every table is derived from records; the store and the runner carry them
/// without knowing what the names mean.
struct Record {
    JobId job;
    double seconds = 0;                ///< Wall time of the whole job.
    std::optional<std::string> error;  ///< The message, if the job failed; it then has no results.
    std::map<std::string, double> metrics;
    std::map<std::string, std::vector<float>> arrays;
};

using Records = std::map<JobId, Record>;

}  // namespace spide
