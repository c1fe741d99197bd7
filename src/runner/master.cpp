#include "runner/master.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <system_error>

#include "runner/process.hpp"
#include "runner/progress.hpp"
#include "spide/runner/coverage.hpp"
#include "spide/work/job_id.hpp"

namespace spide {
namespace {

using process::uptime;

/// A loss of power costs at most this many seconds of finished jobs. A kill costs none.
constexpr double sync_seconds = 2;
/// Workers wait during a save, so saves lie at least 50 times their own length apart.
constexpr double min_save_seconds = 30;
constexpr double save_spacing = 50;
/// Making the tables and writing them takes about three times as long as reading the store.
constexpr double reads_per_save = 3;
constexpr std::size_t max_failures_shown = 10;

JobQueue queue_of(const Tally& tally, const StoreContents& store) {
    std::vector<QueuedJob> jobs;
    for (const auto& job : tally.left()) {
        const auto starts = store.interruptions.find(job.id);
        jobs.push_back({job.id, job.cost, job.task, starts == store.interruptions.end() ? 0 : starts->second,
                        store.records.contains(job.id)});
    }
    return JobQueue(std::move(jobs));
}

auto thread_range(const ThreadPlan& plan) {
    const auto [fewest, most] = std::ranges::minmax(plan.ranks, {}, &RankThreads::n_threads);
    return std::pair(fewest.n_threads, most.n_threads);
}

StudyRun describe_run(StudyRun run, const Crew::Roster& roster) {
    std::random_device random;
    run.id = std::uint64_t{random()} << 32 | random();
    run.simd = fmt::format("{}", fmt::join(roster.simd_targets, " and "));
    run.start = fmt::format("{:%FT%TZ}", fmt::gmtime(std::time(nullptr)));
    run.ranks = std::ssize(roster.threads.ranks);
    run.threads = static_cast<std::int64_t>(thread_range(roster.threads).second);
    return run;
}

std::string first_line(const StudyRun& run, const ThreadPlan& plan) {
    const auto [fewest, most] = thread_range(plan);
    return fmt::format("spide {}: {} rank{} × {}{} thread{}, {}", run.version, run.ranks,
                       run.ranks == 1 ? "" : "s", fewest < most ? fmt::format("{} to ", fewest) : "", most,
                       most == 1 ? "" : "s", run.simd);
}

class Master {
public:
    Master(const Study& study, const RunOptions& options, Crew& crew)
        : study_(study),
          options_(options),
          crew_(crew),
          jobs_(jobs_to_run(study, options.shard)),
          store_(options.store),
          start_(tally(jobs_, store_.contents())),
          queue_(queue_of(start_, store_.contents())),
          progress_(start_, crew.size()),
          slots_(crew.size()),
          idle_(crew.size()) {
        std::iota(idle_.begin(), idle_.end(), 0);
    }

    RunResult run() {
        const double reading_seconds = uptime() - created_;
        const auto roster = crew_.muster(study_, options_);
        run_ = describe_run(options_.provenance, roster);
        progress_.say(first_line(run_, roster.threads));
        for (const auto& notice : roster.threads.notices) progress_.say("Note: " + notice);
        progress_.say(fmt::format("{}: {} of {} jobs to run", options_.store.string(),
                                  start_.n_jobs() - start_.n_done, start_.n_jobs()));
        if (store_.contents().tables_current && store_.contents().scenario == study_.resolved()) {
            // There is nothing to fold in, and so no save to time.
            plan_next_save(reads_per_save * reading_seconds);
            unsaved_ = true;
        } else {
            save();
        }
        for (hand_out(); queue_.n_running() > 0; hand_out()) {
            keep_safe();
            progress_.tick();
            for (auto& report : crew_.collect(std::chrono::milliseconds{100})) take_in(std::move(report));
        }
        if (unsaved_) save();

        const auto& contents = store_.contents();
        if (const auto note = note_of_unnamed_results(study_, contents); !note.empty()) progress_.say(note);
        auto end = tally(jobs_, contents);
        auto failures = explain_jobs(study_, end.failed, contents, max_failures_shown);
        return {std::move(end), std::move(failures), study_.headline(contents.records), uptime(),
                saving_seconds_};
    }

private:
    struct Slot {
        Assignment assignment;
        double since = 0;
    };

    bool should_stop() {
        if (stopping_) return true;
        // Stop in time for a job as long as any so far to end, and for the last save.
        const bool late = options_.walltime && uptime() + longest_job_ + last_save_ >= *options_.walltime;
        stopping_ = late || process::stop_requested();
        if (stopping_)
            progress_.say(fmt::format("Starting no more jobs: {}.",
                                      late ? "the wall time is nearly over" : "got SIGUSR1"));
        return stopping_;
    }

    void hand_out() {
        std::vector<std::size_t> workers;
        while (!should_stop() && !idle_.empty()) {
            const auto assignment = queue_.take();
            if (!assignment) break;
            workers.push_back(idle_.back());
            idle_.pop_back();
            slots_[workers.back()] = {*assignment, uptime()};
            // Counted as interrupted until it ends: after a crash there is no chance to write anything.
            store_.set_interruptions(assignment->job.id, assignment->job.interruptions + 1);
        }
        timed([&] { store_.flush(); });
        for (const auto worker : workers) {
            auto& [job, isolation] = slots_[worker].assignment;
            // Worker 0 is a thread beside this one, which may save the store at any time.
            if (worker == 0 && study_.uses_hdf5(*study_.find(job.id)))
                isolation = std::max(isolation, Isolation::own_process);
            crew_.assign(worker, {job.id, isolation});
        }
    }

    void take_in(Crew::Report report) {
        auto& record = report.outcome.record;
        const bool died = report.outcome.died;
        const auto& [assignment, since] = slots_[report.worker];
        const double seconds = uptime() - since;
        idle_.push_back(report.worker);
        unsaved_ = true;
        if (report.outcome.stop_requested) process::request_stop();
        if (died) {
            if (queue_.died(assignment)) return say_of(record, "will run again on its own");
            record.error = "set aside: run on its own, " + record.error.value_or("");
        } else {
            queue_.finished(assignment);
            longest_job_ = std::max(longest_job_, record.seconds);
        }
        if (record.error) {
            if (++n_failed_ <= max_failures_shown) say_of(record, "failed");
            if (!died) store_.set_interruptions(record.job, 0);
        } else {
            ++run_.jobs_done;
        }
        progress_.count(assignment.job.cost, seconds, record.error.has_value());
        store_.add(std::move(record));
    }

    void say_of(const Record& record, std::string_view what) {
        progress_.say(fmt::format("Job {} ({}) {}: {}", to_string(record.job),
                                  study_.label(*study_.find(record.job)), what, record.error.value_or("")));
    }

    void keep_safe() {
        if (!unsaved_) return;
        if (uptime() >= next_save_ && !stopping_) {
            save();
        } else if (uptime() >= next_sync_) {
            note_run();
            timed([&] { store_.sync(); });
            next_sync_ = uptime() + sync_seconds;
        }
    }

    void save() {
        note_run();
        plan_next_save(
            timed([&] { store_.save(study_.resolved(), study_.tables(store_.contents().records)); }));
        unsaved_ = false;
    }

    void plan_next_save(double save_seconds) {
        last_save_ = save_seconds;
        next_save_ = uptime() + std::max(min_save_seconds, save_spacing * last_save_);
    }

    void note_run() {
        run_.seconds = uptime();
        store_.add(run_);
    }

    double timed(const auto& write) {
        const double start = uptime();
        write();
        const double seconds = uptime() - start;
        saving_seconds_ += seconds;
        return seconds;
    }

    double created_ = uptime();
    const Study& study_;
    const RunOptions& options_;
    Crew& crew_;
    std::vector<Job> jobs_;
    StoreWriter store_;
    Tally start_;
    JobQueue queue_;
    Progress progress_;
    std::vector<Slot> slots_;  ///< For each worker, its latest job.
    std::vector<std::size_t> idle_;
    StudyRun run_;
    std::size_t n_failed_ = 0;
    bool stopping_ = false;
    bool unsaved_ = false;
    double longest_job_ = 0;
    double last_save_ = 0;
    double saving_seconds_ = 0;
    double next_save_ = 0;
    double next_sync_ = 0;
};

}  // namespace

RunResult lead_run(const Study& study, const RunOptions& options, Crew& crew) {
    try {
        return Master(study, options, crew).run();
    } catch (const std::system_error& error) {
        throw std::runtime_error(fmt::format(
            "{}. The store keeps what was written to it; mend the cause and run the same command again.",
            error.what()));
    }
}

}  // namespace spide
