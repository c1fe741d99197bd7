#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>

#include "commands.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "spide/study/outline.hpp"
#include "spide/work/duration_text.hpp"
#include "stored_scenario.hpp"

namespace spide::cli {
namespace {

constexpr Usage status_usage{
    .synopsis = "spide status STORE [--all]",
    .description =
        "Says which jobs of a study are done, missing and failed, and why, and lists the\n"
        "scenarios that the store has held. It may be used while the study runs.",
    .example = "spide status results/all.h5",
    .min_operands = 1,
    .max_operands = 1};

constexpr std::size_t default_lines = 10;

void print_families(const Study& study, const StoreContents& store) {
    std::map<std::string, std::vector<Job>> families;
    std::size_t width = 6;
    for (const auto& job : study.jobs()) {
        for (const auto& name : study.families(job)) {
            families[name].push_back(job);
            width = std::max(width, name.size());
        }
    }
    fmt::print("\n{:<{}} {:>8} {:>8} {:>8}\n", "family", width, "done", "failed", "missing");
    for (const auto& [name, jobs] : families) {
        const auto family = count_jobs(study, jobs, store);
        fmt::print("{:<{}} {:>8} {:>8} {:>8}\n", name, width, family.n_done, family.failed.size(),
                   family.missing.size());
    }
}

void print_jobs(const Study& study, const StoreContents& store, std::string_view path,
                std::size_t max_lines) {
    auto state = count_jobs(study, store);
    fmt::print("{}: {}\n", path, state.summary());
    if (const auto text = study.precision_summary(store.records); !text.empty()) fmt::print("{}\n", text);
    print_families(study, store);
    if (!state.failed.empty())
        fmt::print("\nFailed:\n{}", explain_jobs(study, state.failed, store, max_lines));
    std::stable_partition(state.missing.begin(), state.missing.end(),
                          [&](const Job& job) { return store.interruptions.contains(job.id); });
    if (!state.missing.empty())
        fmt::print("\nMissing:\n{}", explain_jobs(study, state.missing, store, max_lines));
}

void print_other_results(const std::optional<Study>& study, const StoreContents& store) {
    std::map<std::string, std::size_t> counts;
    std::size_t total = 0;
    for (const auto& [job, record] : store.records) {
        if (study && study->find(job)) continue;
        const JobOrigin& origin = record.origin;
        ++counts[origin.data.empty()
                     ? "unknown: stored by release 0.1.0"
                     : fmt::format("{} ({}) on {}", origin.arm, origin.versions, origin.source)];
        ++total;
    }
    if (total > 0) fmt::print("\nIt also keeps {} jobs outside its tables:\n", total);
    for (const auto& [what, count] : counts) fmt::print("  {:>6}  {}\n", count, what);
}

/// It ends with the versions that are not this build's.
std::string scenario_summary(const HeldScenario& held, const StoreContents& store) {
    const auto study = try_study(held);
    if (!study) return "needs a newer spide";
    std::vector<std::string> families;
    const Outline outline = outline_of(*study);
    for (const auto& family : outline.families) families.push_back(family.name);
    std::string text =
        fmt::format("{}; {} replicates; {}", fmt::join(families, ", "),
                    count_text(outline.min_replicates, outline.replicates - outline.min_replicates),
                    count_jobs(*study, store).summary());
    const Versions today = Study(held.text, "").held().versions;
    for (const auto& [part, version] : study->held().versions) {
        if (version != today.at(part)) text += fmt::format("; {} at version {}", part, version);
    }
    return text;
}

void print_scenarios(const StoreContents& store) {
    fmt::print("\nScenarios, for --scenario N; the tables follow the one marked *:\n");
    for (std::size_t number = 1; const HeldScenario& held : store.scenarios) {
        fmt::print("{} {}  {}{}\n", &held == &store.scenario() ? '*' : ' ', number++,
                   held.file.empty() ? "" : held.file + ": ", scenario_summary(held, store));
    }
}

void print_runs(std::span<const StudyRun> runs, std::size_t max_lines) {
    fmt::print("\nRuns{}:\n",
               runs.size() > max_lines ? fmt::format(" (the last {} of {})", max_lines, runs.size()) : "");
    for (const auto& run : runs.last(std::min(runs.size(), max_lines))) {
        fmt::print("  {}  {} jobs in {}, ranks × threads {} × {}, {}, version {} ({})\n", run.start,
                   run.jobs_done, duration_text(run.seconds), run.ranks, run.threads, run.simd, run.version,
                   run.commit);
    }
}

}  // namespace

ExitCode status_command(Arguments arguments) {
    bool all = false;
    po::options_description options;
    options.add_options()("all", po::bool_switch(&all), "list every job without a result, and every run");
    const auto path = parse(arguments, status_usage, options).front();
    const auto max_lines = all ? std::numeric_limits<std::size_t>::max() : default_lines;

    const StoreContents store = open_store(path);
    const auto study = try_study(store.scenario());
    if (study) {
        print_jobs(*study, store, path, max_lines);
    } else {
        fmt::print("{}: its scenario needs the newer spide that wrote it\n", path);
    }
    print_other_results(study, store);
    print_scenarios(store);
    print_runs(store.runs, max_lines);
    return ExitCode::done;
}

}  // namespace spide::cli
