#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "spide/store/store.hpp"
#include "spide/study/study.hpp"

namespace spide {

/// One of `count` parts of a study, numbered from 1. A job's part follows from its hash alone.
struct Shard {
    std::size_t number = 1;
    std::size_t count = 1;
};

/// The selected jobs of the shard.
[[nodiscard]] std::vector<Job> jobs_to_run(const Study& study, Shard shard);

/// Jobs, sorted by what a store holds for them.
struct Tally {
    std::size_t n_done = 0;
    std::vector<Job> failed;
    std::vector<Job> missing;

    [[nodiscard]] std::size_t n_jobs() const { return n_done + failed.size() + missing.size(); }
    /// What a resume will run.
    [[nodiscard]] std::vector<Job> left() const;
    /// Such as "38 of 40 jobs done, 1 failed, 1 missing".
    [[nodiscard]] std::string summary() const;
};

[[nodiscard]] Tally tally(std::span<const Job> jobs, const StoreContents& store);

/// A line for each of the first `max_lines` jobs with its id, its label and why it has no result.
[[nodiscard]] std::string explain_jobs(const Study& study, std::span<const Job> jobs,
                                       const StoreContents& store, std::size_t max_lines);

/// Such as "42 s", "3 min 20 s" or "2 h 05 min".
[[nodiscard]] std::string duration_text(double seconds);

}  // namespace spide
