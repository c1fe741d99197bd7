#pragma once

#include <cmath>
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

/// What a job was, in words, so that a record can be understood without the program that made it.
struct JobOrigin {
    std::string data;  ///< Empty if the origin is unknown.
    std::string arm;
    std::string options;
    std::string versions;  ///< Of each part of the code that decides the result.
    std::uint32_t replicate = 0;
};

/// What a job leaves behind. Every table is derived from records; the store and the runner carry them
/// without knowing what the names mean.
struct Record {
    JobId job;
    double seconds = 0;                ///< Wall time of the whole job.
    std::optional<std::string> error;  ///< The message, if the job failed; it then has no results.
    std::map<std::string, double> metrics;
    std::map<std::string, std::vector<float>> arrays;
    /// Where a user's program made the result: a number that changes with any part of what it wrote. NaN
    /// otherwise.
    double fingerprint = NAN;
    double ended = 0;  ///< Seconds since 1970, on rank 0's clock; 0 if unknown.
    JobOrigin origin{};
};

using Records = std::map<JobId, Record>;

/// Whether two records of one job show that the user's program has changed. The margin passes the rounding
/// that another CPU or another number of threads may bring.
[[nodiscard]] inline bool contradict(const Record& a, const Record& b) {
    return std::abs(a.fingerprint - b.fingerprint) > 1e-6;
}

}  // namespace spide
