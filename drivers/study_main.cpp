#include "study_main.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdio>

#include "outputs.hpp"
#include "run_study.hpp"
#include "shared_fit.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/simd.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/history.hpp"
#include "spide/work/duration_text.hpp"
#include "spide/work/job_id.hpp"
#include "study_arguments.hpp"

namespace spide::cli {
namespace {

/// The most memory that this process has held so far.
std::size_t peak_bytes() {
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    return static_cast<std::size_t>(usage.ru_maxrss) * 1024;
}

/// Of the jobs that Study::estimate_seconds counts.
double timed_cost(const Study& study, std::span<const Job> jobs) {
    double cost = 0;
    for (const Job& job : jobs) cost += study.runs_command(job) ? 0 : job.cost;
    return cost;
}

ExitCode dry_run(const Study& scenario, const StudyArguments& arguments) {
    const auto store = read_resumable(arguments.store);
    const Study study = study_for_store(scenario, store, arguments);
    const auto state = count_jobs(study, jobs_to_run(study, arguments.shard), store);
    auto jobs = state.left();
    const std::size_t n_sure = jobs.size();
    jobs.insert(jobs.end(), state.undecided.begin(), state.undecided.end());
    fmt::print("Jobs left:          {} of {}\n", count_text(n_sure, state.undecided.size()),
               count_text(state.n_jobs(), state.undecided.size()));
    if (jobs.empty()) return ExitCode::done;
    std::fflush(stdout);
    set_thread_count(1);
    const std::size_t baseline = peak_bytes();
    const double seconds = study.estimate_seconds(jobs);
    const auto largest = std::ranges::max(jobs, {}, &Job::memory_bytes).memory_bytes;
    const auto memory = std::max(baseline + largest, peak_bytes());
    const auto runs_command = [&](const Job& job) { return study.runs_command(job); };
    const double cost = timed_cost(study, jobs);
    const double least = cost > 0 ? seconds * (timed_cost(study, std::span(jobs).first(n_sure)) / cost) : 0;
    fmt::print("Core-hours:         {}{:.3g} ({} on one core like this one, {})\n",
               least < seconds ? fmt::format("{:.3g} to ", least / 3600) : "", seconds / 3600,
               duration_text(least, seconds), simd_target());
    fmt::print("Memory for a rank:  {} MB\n", memory / 1'000'000 + 1);
    if (const auto command = std::ranges::find_if(jobs, runs_command); command != jobs.end()) {
        fmt::print(
            "Not counted:        the time of the jobs that run a command ({}), and its memory. "
            "Time one with --replay {}\n",
            std::ranges::count_if(jobs, runs_command), to_string(command->id));
    }
    return ExitCode::done;
}

void check_programs(const Study& study, std::span<const Job> jobs, const std::string& scenario) {
    try {
        study.check_programs(jobs);
    } catch (const InputError& error) {
        throw InputError(fmt::format("{}: {}", scenario, error.what()));
    }
}

void create_keep_folder(const Study& study, const Job& job, const std::string& folder) {
    if (!study.runs_command(job)) {
        throw InputError(
            "--keep is for a job that runs a command. spide simulate --job writes any job's data.");
    }
    std::error_code unknown;
    if (std::filesystem::exists(folder, unknown))
        throw InputError(fmt::format("{} exists already. Give --keep a new folder.", folder));
    create_output_folder(folder);
}

ExitCode replay(const Study& scenario, JobId id, const StudyArguments& arguments,
                const StudyJobFunction& compute) {
    const Study study = scenario.find(id) ? scenario : resumed(scenario, read_resumable(arguments.store));
    const auto* job = study.find(id);
    if (job == nullptr) {
        throw InputError(fmt::format(
            "the scenario has no job {}. Give the scenario and the --store of the run that named it.",
            to_string(id)));
    }
    check_programs(study, {job, 1}, arguments.scenario);
    if (!arguments.keep.empty()) create_keep_folder(study, *job, arguments.keep);
    set_thread_count(arguments.options.threads.value_or(1));
    const DataSet data = study.data_set(*job);
    fmt::print("Job {}: {}\nData: {}{}{}\nThreads: {}, {}\n", to_string(id), study.label(*job), data.source,
               data.source.empty() ? "" : " ", fmt::join(data.assignments, " "), thread_count(),
               simd_target());
    std::fflush(stdout);
    const auto record = compute(study.at({study.site().folder, true, arguments.keep}), *job);
    if (record.error)
        throw std::runtime_error(fmt::format("job {} failed: {}", to_string(id), *record.error));
    fmt::print("Done in {:.3f} s\n", record.seconds);
    for (const auto& [name, value] : record.metrics) fmt::print("  {} = {}\n", name, value);
    for (const auto& [name, values] : record.arrays) {
        const auto shown = std::span(values).first(std::min<std::size_t>(values.size(), 8));
        fmt::print("  {}[{}] = {}{}\n", name, values.size(), fmt::join(shown, " "),
                   shown.size() < values.size() ? " ..." : "");
    }
    return ExitCode::done;
}

}  // namespace

int study_main(int argc, char** argv, const StudyJobFunction& compute) {
    const Briefer briefer = [&](std::string_view briefing) -> JobFunction {
        if (JobFunction of_fit = join_fit(briefing)) return of_fit;
        return [&compute, study = Study::from_briefing(briefing)](JobId id) {
            return compute(study, study.job(id));
        };
    };
    return launch(argc, argv, briefer, [&](Crew& crew) {
        return run_main("spide_mpi", argc, argv, [&](Arguments words) {
            if (!words.empty() && words[0] == "fit") return lead_fit(words.subspan(1), crew);
            const auto arguments = parse_study_arguments(words);
            const auto study = load_study(arguments.scenario, arguments.selection);
            for (const std::string& note : study.notes()) fmt::print(stderr, "{}\n", note);
            if (arguments.replay) return replay(study, *arguments.replay, arguments, compute);
            check_programs(study, jobs_to_run(study, {}), arguments.scenario);
            return arguments.dry_run ? dry_run(study, arguments) : run_study(study, arguments, crew);
        });
    });
}

}  // namespace spide::cli
