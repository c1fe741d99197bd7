// Feeds the runner's queue the job times that a store has measured, and reports how busy it would keep a
// number of workers. Nothing runs: the clock is simulated.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "command_line.hpp"
#include "spide/error.hpp"
#include "spide/runner/queue.hpp"
#include "spide/store/job_counts.hpp"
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

using Times = std::map<JobId, double>;

Times job_times(const Study& study, const StoreContents& store) {
    std::map<std::uint32_t, std::vector<double>> measured;
    for (const auto& job : study.jobs()) {
        if (store.has_result(job.id)) measured[job.task].push_back(store.records.at(job.id).seconds);
    }
    Times times;
    for (const auto& job : study.jobs()) {
        const auto& others = measured[job.task];
        if (others.empty()) {
            throw InputError(
                fmt::format("no replicate of \"{}\" is done. Run --replicates 1 first.", study.label(job)));
        }
        times[job.id] = store.has_result(job.id) ? store.records.at(job.id).seconds
                                                 : others[job.replicate % others.size()];
    }
    return times;
}

double simulated_seconds(const Study& study, const Times& times, std::size_t n_workers) {
    std::vector<QueuedJob> jobs;
    for (const auto& job : study.jobs()) jobs.push_back({job});
    JobQueue queue(jobs);
    std::multimap<double, Assignment> running;
    for (double now = 0;;) {
        while (running.size() < n_workers) {
            const auto next = queue.take();
            if (!next) break;
            now += service_seconds;
            running.emplace(now + latency_seconds + times.at(next->job.id), *next);
        }
        if (running.empty()) return now;
        const auto ended = running.extract(running.begin());
        now = std::max(now, ended.key());
        queue.finished(ended.mapped());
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
    double work = 0;
    for (const auto& [job, seconds] : times) work += seconds;
    const double wall = simulated_seconds(study, times, n_workers);
    fmt::print("{} jobs ({} measured), {} of work\n{} simulated workers: {}, {:.1f}% busy\n", times.size(),
               count_jobs(study, store).n_done, duration_text(work), n_workers, duration_text(wall),
               100 * work / (wall * static_cast<double>(n_workers)));
    return ExitCode::done;
}

}  // namespace
}  // namespace spide::cli

int main(int argc, char** argv) {
    return spide::cli::run_main("simulate_queue", argc, argv, spide::cli::simulate);
}
