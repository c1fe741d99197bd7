#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "commands.hpp"
#include "spide/runner/tally.hpp"

namespace spide::cli {
namespace {

constexpr Usage usage{.synopsis = "spide status STORE [--all]",
                      .description =
                          "Says which jobs of a study are done, missing and failed, and why.\n"
                          "It may be used while the study runs.",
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
        const auto family = tally(jobs, store);
        fmt::print("{:<{}} {:>8} {:>8} {:>8}\n", name, width, family.n_done, family.failed.size(),
                   family.missing.size());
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
    const auto path = parse(arguments, usage, options).front();
    const auto max_lines = all ? std::numeric_limits<std::size_t>::max() : default_lines;

    const auto store = read_store(path);
    const Study study(store.scenario, path);
    auto state = tally(study.jobs(), store);
    fmt::print("{}: {}\n", path, state.summary());
    if (const auto n_other = store.records.size() - state.n_done - state.failed.size(); n_other > 0) {
        fmt::print("It also keeps {} jobs that its scenario no longer names.\n", n_other);
    }
    print_families(study, store);
    if (!state.failed.empty())
        fmt::print("\nFailed:\n{}", explain_jobs(study, state.failed, store, max_lines));
    std::stable_partition(state.missing.begin(), state.missing.end(),
                          [&](const Job& job) { return store.interruptions.contains(job.id); });
    if (!state.missing.empty())
        fmt::print("\nMissing:\n{}", explain_jobs(study, state.missing, store, max_lines));
    print_runs(store.runs, max_lines);
    return ExitCode::done;
}

}  // namespace spide::cli
