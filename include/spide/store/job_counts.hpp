#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "spide/store/store.hpp"
#include "spide/work/workload.hpp"

namespace spide {

/// The jobs that are needed, sorted by what a store holds for them.
struct JobCounts {
    std::size_t n_done = 0;
    std::vector<Job> failed;
    std::vector<Job> missing;
    std::vector<Job> undecided;  ///< Further jobs without a result, which may turn out to be needed.

    [[nodiscard]] std::size_t n_jobs() const { return n_done + failed.size() + missing.size(); }
    /// What a resume is sure to run.
    [[nodiscard]] std::vector<Job> left() const;
    /// Such as "38 of 40 jobs done, 1 failed, 1 missing".
    [[nodiscard]] std::string summary() const;
};

/// `jobs` are some of the workload's.
[[nodiscard]] JobCounts count_jobs(const Workload& workload, std::span<const Job> jobs,
                                   const StoreContents& store);
[[nodiscard]] JobCounts count_jobs(const Workload& workload, const StoreContents& store);

/// "40", or "40 to 400" if there may be `more`.
[[nodiscard]] std::string count_text(std::size_t least, std::size_t more);

/// A line for each of the first `max_lines` jobs with its id, its label and why it has no result.
[[nodiscard]] std::string explain_jobs(const Workload& workload, std::span<const Job> jobs,
                                       const StoreContents& store, std::size_t max_lines);

}  // namespace spide
