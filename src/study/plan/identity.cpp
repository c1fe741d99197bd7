#include "study/plan/identity.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <xxhash.h>

#include "study/sources/source.hpp"

namespace spide::study {
namespace {

/// Raise it when the same fit gives another record.
constexpr int scoring_version = 2;

std::uint64_t hash(const std::string& text) {
    return XXH3_64bits(text.data(), text.size());
}

}  // namespace

TaskIdentity::TaskIdentity(const Task& task, std::uint64_t study_seed)
    : data_(fmt::format("seed {}\n{} {}\n", study_seed, task.domain->name,
                        fmt::join(to_assignments(task.data), " "))),
      analysis_(fmt::format("simulator {}\n{} {} {}\nscoring {} {}{}\n", task.versions.simulator,
                            task.method->name, task.versions.method,
                            fmt::join(to_assignments(task.options), " "), task.versions.scoring,
                            fmt::join(task.fdr, ","), task.keep_statistics ? " statistics" : "")) {
    if (task.command) analysis_ += fmt::format("command {}\n", task.command->digest);
    if (task.versions.edition > 1) analysis_ += fmt::format("edition {}\n", task.versions.edition);
    for (const auto& [name, hash] : task.option_files) analysis_ += fmt::format("file {} {}\n", name, hash);
    if (task.source) data_ += fmt::format("{} {}\n", task.source->name(), task.source->digest);
    if (task.generator()) analysis_ += fmt::format("generator edition {}\n", task.versions.generator_edition);
}

Seed TaskIdentity::data_seed(std::size_t replicate) const {
    return {hash(fmt::format("{}replicate {}", data_, replicate))};
}

JobId TaskIdentity::job_id(std::size_t replicate) const {
    return {hash(fmt::format("{}{}replicate {}", data_, analysis_, replicate))};
}

void assign_versions(Task& task, const Versions& given, Versions& used) {
    const auto version = [&](const std::string& part, int own) {
        const auto found = given.find(part);
        return used[part] = found == given.end() ? own : found->second;
    };
    task.versions = {
        task.source ? version(std::string(task.source->name()), task.source->version())
                    : version(fmt::format("{} simulator", task.domain->name), task.domain->simulator_version),
        version(std::string(task.method->name), task.method->version), version("scoring", scoring_version),
        task.command ? version(task.command->edition_name(), 1) : 1,
        task.generator() ? version(task.generator()->edition_name(), 1) : 1};
}

JobOrigin origin_of(const Task& task, std::uint64_t study_seed, std::uint32_t replicate) {
    const auto in_words = [](const auto& items) { return fmt::to_string(fmt::join(items, " ")); };
    std::vector<std::string> data = to_assignments(task.data);
    data.insert(data.begin(), fmt::format("seed={}", study_seed));
    const auto& [simulator, method, scoring, edition, generator_edition] = task.versions;
    JobOrigin origin{.source = fmt::format("{} simulator", task.domain->name),
                     .data = in_words(data),
                     .arm = task.command ? in_words(task.command->words) : std::string(task.method->name),
                     .options = in_words(to_assignments(task.options)),
                     .versions = fmt::format("simulator={} method={} scoring={}", simulator, method, scoring),
                     .replicate = replicate};
    if (task.source) origin.source = fmt::format("{} digest={}", task.source->label(), task.source->digest);
    if (task.generator()) origin.source += fmt::format(" edition={}", generator_edition);
    if (task.command) origin.versions += fmt::format(" files={} edition={}", task.command->digest, edition);
    for (const auto& [name, hash] : task.option_files)
        (task.generator() ? origin.data : origin.options) += fmt::format(" {}={}", name, hash);
    return origin;
}

}  // namespace spide::study
