#include "spide/runner/coverage.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "spide/study/outline.hpp"

namespace spide {
namespace {

/// The N of `--replicates N` or `--replicates=N`; 0 if the run had none.
std::size_t replicates_asked(const StudyRun& run) {
    constexpr std::string_view option = " --replicates";
    const std::string_view command = run.command;
    std::size_t n = 0;
    if (const auto at = command.rfind(option); at != std::string_view::npos) {
        const auto digits = command.substr(std::min(at + option.size() + 1, command.size()));
        std::from_chars(digits.data(), digits.data() + digits.size(), n);
    }
    return n;
}

/// The resolved text with another number of replicates. The store's own is never parsed, since a run must
/// be able to replace a scenario that is no longer accepted.
std::string with_replicates(std::string resolved, std::size_t from, std::size_t to) {
    const auto member = [](std::size_t n) { return fmt::format("\"replicates\": {},", n); };
    return resolved.replace(resolved.find(member(from)), member(from).size(), member(to));
}

}  // namespace

Study keep_raised_replicates(const Study& study, Selection selection, const StoreContents& store) {
    const std::size_t own = outline_of(study).replicates;
    const bool raised = std::ranges::any_of(store.runs, [&](const StudyRun& run) {
        const std::size_t n = replicates_asked(run);
        return n > own && with_replicates(study.resolved(), own, n) == store.scenario;
    });
    if (!raised) return study;
    selection.replicates = selection.replicates.value_or(own);
    return Study(store.scenario, "the store's scenario", selection).at(study.site());
}

std::string note_of_unnamed_results(const Study& study, const StoreContents& store) {
    const auto n = std::ranges::count_if(store.records, [&](const auto& entry) {
        return !entry.second.error && study.find(entry.first) == nullptr;
    });
    if (n == 0) return {};
    return fmt::format(
        "Note: the store keeps {} result{} outside its tables, which this scenario does not name.", n,
        n == 1 ? "" : "s");
}

}  // namespace spide
