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
    std::string source;  ///< Where the job's data came from.
    std::string data;    ///< Empty if the origin is unknown.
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
    /// Where a user's program made the data: a hash of them. 0 otherwise.
    std::uint64_t data_digest = 0;
    double ended = 0;  ///< Seconds since 1970, on rank 0's clock; 0 if unknown.
    JobOrigin origin{};
};

using Records = std::map<JobId, Record>;

/// Whether a user's program gave two records other data, though they should have the same.
[[nodiscard]] inline bool differ_in_data(const Record& a, const Record& b) {
    return a.data_digest != 0 && b.data_digest != 0 && a.data_digest != b.data_digest;
}

/// Whether two records of one job show that a user's method has changed. The margin passes the rounding
/// that another CPU or another number of threads may bring.
[[nodiscard]] inline bool differ_in_result(const Record& a, const Record& b) {
    return std::abs(a.fingerprint - b.fingerprint) > 1e-6 && !differ_in_data(a, b);
}

}  // namespace spide
