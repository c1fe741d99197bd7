#pragma once

#include <cstdint>
#include <string>

#include "spide/store/contents.hpp"
#include "study/plan/domain.hpp"

namespace spide::study {

/// Hashes of a task's content. Stores hold them, so the text that is hashed must never change.
class TaskIdentity {
public:
    TaskIdentity(const Task& task, std::uint64_t study_seed);

    /// Depends on the study's seed, the source, the data parameters and the replicate, and on nothing else.
    [[nodiscard]] Seed data_seed(std::size_t replicate) const;
    [[nodiscard]] JobId job_id(std::size_t replicate) const;

private:
    std::string data_;
    std::string analysis_;
};

/// Sets the task's versions to those in `given`, or else to this build's, and adds them to `used`.
void assign_versions(Task& task, const Versions& given, Versions& used);

[[nodiscard]] JobOrigin origin_of(const Task& task, std::uint64_t study_seed, std::uint32_t replicate);

}  // namespace spide::study
