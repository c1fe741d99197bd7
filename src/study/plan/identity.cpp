#include "study/plan/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "study/command/command.hpp"

namespace spide::study {
namespace {

/// Raise it when the same fit gives another record.
constexpr int scoring_version = 1;

std::uint64_t hash(const std::string& text) {
    return XXH3_64bits(text.data(), text.size());
}

}  // namespace

TaskIdentity::TaskIdentity(const Task& task, std::uint64_t study_seed)
    : data_(fmt::format("seed {}\n{} {}\n", study_seed, task.domain->name,
                        fmt::join(to_assignments(task.data), " "))),
      analysis_(fmt::format("simulator {}\n{} {} {}\nscoring {} {}{}\n", task.domain->simulator_version,
                            task.method->name, task.method->version,
                            fmt::join(to_assignments(task.options), " "), scoring_version,
                            fmt::join(task.fdr, ","), task.keep_statistics ? " statistics" : "")) {
    if (task.command) analysis_ += fmt::format("command {}\n", task.command->digest);
}

Seed TaskIdentity::data_seed(std::size_t replicate) const {
    return {hash(fmt::format("{}replicate {}", data_, replicate))};
}

JobId TaskIdentity::job_id(std::size_t replicate) const {
    return {hash(fmt::format("{}{}replicate {}", data_, analysis_, replicate))};
}

}  // namespace spide::study
