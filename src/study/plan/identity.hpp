#pragma once

#include <cstdint>
#include <string>

#include "study/plan/domain.hpp"

namespace spide::study {

/// Hashes of a task's content. Stores hold them, so the text that is hashed must never change.
class TaskIdentity {
public:
    TaskIdentity(const Task& task, std::uint64_t study_seed);

    /// Depends on the study's seed, the data parameters and the replicate, and on nothing else.
    [[nodiscard]] Seed data_seed(std::size_t replicate) const;
    [[nodiscard]] JobId job_id(std::size_t replicate) const;

private:
    std::string data_;
    std::string analysis_;
};

}  // namespace spide::study
