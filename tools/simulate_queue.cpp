// Feeds the runner's queue the job times that a store has measured, and reports how busy it would keep a
// number of workers. Nothing runs: the clock is simulated.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "command_line.hpp"
#include "spide/error.hpp"
#include "spide/runner/queue.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/study/shared_work.hpp"
#include "spide/study/study.hpp"
#include "spide/work/duration_text.hpp"

namespace spide::cli {
namespace {

constexpr Usage usage{.synopsis = "simulate_queue STORE [--workers N]",
                      .description =
                          "Simulates the queue on the job times measured in STORE. A job that has no time\n"
                          "takes one from another replicate of its design point and arm.",
                      .example = "simulate_queue results/all.h5",
                      .min_operands = 1,
                      .max_operands = 1};

/// The master serves one worker at a time, as slowly as 2,000 jobs a second, and each worker loses the
/// longest pauses that it and the master make between looks for a message.
constexpr double service_seconds = 0.0005;
constexpr double latency_seconds = 0.013;

struct JobTime {
    double alone = 0;
    SharedWork shared;

    /// On a worker whose last job was `last`.
    [[nodiscard]] double after(const Job& last, const Job& job) const {
        if (!job.bundle || job.bundle != last.bundle) return alone;
        return alone - shared.bundle_seconds - (job.twins == last.twins ? shared.twin_seconds : 0);
    }
};

using Times = std::map<JobId, JobTime>;

Times job_times(const Study& study, const StoreContents& store) {
    const auto time_of = [&](const Job& job) {
        const Record& record = store.records.at(job.id);
        const SharedWork shared = shared_work_of(record);
        return JobTime{record.seconds + shared.reused_seconds, shared};
    };
    std::map<std::uint32_t, std::vector<JobTime>> measured;
    for (const auto& job : study.jobs()) {
        if (store.has_result(job.id)) measured[job.task].push_back(time_of(job));
    }
    Times times;
    for (const auto& job : study.jobs()) {
        const auto& others = measured[job.task];
        if (others.empty()) {
            throw InputError(
                fmt::format("no replicate of \"{}\" is done. Run --replicates 1 first.", study.label(job)));
        }
        times[job.id] = store.has_result(job.id) ? time_of(job) : others[job.replicate % others.size()];
    }
    return times;
}

struct SimulatedRun {
    double wall = 0;
    double work = 0;
};

SimulatedRun simulated_run(const Study& study, const Times& times, std::size_t n_workers) {
    std::vector<QueuedJob> jobs;
    for (const auto& job : study.jobs()) jobs.push_back({job});
    JobQueue queue(jobs);
    std::vector<Assignment> last(n_workers);
    std::vector<std::size_t> idle(n_workers);
    std::iota(idle.begin(), idle.end(), 0);
    std::multimap<double, std::size_t> running;
    for (SimulatedRun run;;) {
        std::erase_if(idle, [&](std::size_t worker) {
            const auto next = queue.take(worker);
            if (!next) return false;
            const double seconds = times.at(next->job.id).after(last[worker].job, next->job);
            last[worker] = *next;
            run.work += seconds;
            run.wall += service_seconds;
            running.emplace(run.wall + latency_seconds + seconds, worker);
            return true;
        });
        if (running.empty()) return run;
        const auto ended = running.extract(running.begin());
        run.wall = std::max(run.wall, ended.key());
        queue.finished(last[ended.mapped()]);
        idle.push_back(ended.mapped());
    }
}

ExitCode simulate(Arguments arguments) {
    std::string workers = "256";
    po::options_description options;
    options.add_options()("workers", po::value(&workers)->value_name("N"), "how many; by default 256");
    const auto path = parse(arguments, usage, options).front();
    const auto n_workers = whole_number("--workers", workers, 1, 1'000'000);

    const auto store = read_store(path);
    const Study study(store.scenario(), path);
    const auto times = job_times(study, store);
    double alone = 0;
    for (const auto& [job, time] : times) alone += time.alone;
    const double least = simulated_run(study, times, 1).work;
    const auto [wall, work] = simulated_run(study, times, n_workers);
    fmt::print("{} jobs ({} measured): {} of work, or {} if they shared none\n", times.size(),
               count_jobs(study, store).n_done, duration_text(least), duration_text(alone));
    // Work that is done twice because a bundle was split does not count as busy.
    fmt::print("{} simulated workers: {}, {:.1f}% busy, and {:.1f}% on work that another had done\n",
               n_workers, duration_text(wall), 100 * least / (wall * static_cast<double>(n_workers)),
               100 * (work - least) / (wall * static_cast<double>(n_workers)));
    return ExitCode::done;
}

}  // namespace
}  // namespace spide::cli

int main(int argc, char** argv) {
    return spide::cli::run_main("simulate_queue", argc, argv, spide::cli::simulate);
}
