#include "runner/master.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "runner/process.hpp"
#include "runner/progress.hpp"
#include "spide/runner/patience.hpp"
#include "spide/work/duration_text.hpp"
#include "spide/work/job_id.hpp"

namespace spide {
namespace {

/// Of each kind: failed jobs, and stuck ranks.
constexpr std::size_t max_notes = 10;

/// Each job that has not ended is either in the queue or in one slot that is awaited. It may also still be in
/// the slots of stuck workers, and the first result to come is taken.
class Master {
public:
    Master(const Workload& workload, Backlog& backlog, Crew& crew, Ledger& ledger)
        : workload_(workload),
          backlog_(backlog),
          crew_(crew),
          ledger_(ledger),
          progress_(backlog, crew.size()) {}

    void run(const Backlog::Release& first) {
        enqueue(first);
        for (hand_out(); stopping_ ? queue_.n_running() > 0 : n_left_ > 0; hand_out()) {
            if (spare_seconds() <= 0) break;
            ledger_.tend(should_stop());
            for (auto& report : crew_.collect()) take_in(std::move(report));
            if (crew_.clock() >= next_watch_) watch();
        }
        leave_running_jobs();
    }

private:
    struct Slot {
        Assignment assignment;
        double since = 0;  ///< On the crew's clock.
        bool awaited = true;
        bool stuck = false;
    };

    [[nodiscard]] double spare_seconds() const { return crew_.seconds_left() - ledger_.closing_seconds(); }

    void enqueue(const Backlog::Release& release) {
        if (!release.jobs.empty()) queue_.add(release.jobs);
        n_left_ += release.jobs.size();
        progress_.expect(release);
    }

    bool should_stop() {
        if (stopping_ || n_left_ == 0) return true;
        const bool late = spare_seconds() <= patience_.longest_job();
        stopping_ = late || process::stop_requested();
        if (stopping_) {
            progress_.say(fmt::format("Starting no more jobs: {}.",
                                      late ? "the wall time is nearly over" : "got SIGUSR1"));
        }
        return stopping_;
    }

    void hand_out() {
        std::vector<std::size_t> workers;
        for (const std::size_t worker : crew_.idle()) {
            const auto assignment = should_stop() ? std::nullopt : queue_.take(worker);
            if (!assignment) continue;
            workers.push_back(worker);
            slots_[worker] = {*assignment, crew_.clock()};
            // Counted as interrupted until it ends: after a crash there is no chance to write anything.
            ledger_.set_interruptions(assignment->job.id, assignment->job.interruptions + 1);
        }
        ledger_.flush();
        for (const std::size_t worker : workers) {
            auto& [job, isolation] = slots_[worker].assignment;
            // Worker 0 is a thread beside this one, which may save the store at any time.
            if (worker == 0 && job.uses_hdf5) isolation = std::max(isolation, Isolation::own_process);
            crew_.assign(worker, {job.id, isolation});
        }
    }

    void take_in(Crew::Report report) {
        Record record = std::move(report.outcome.record);
        const bool died = report.outcome.died;
        const Slot slot = slots_.extract(report.worker).mapped();
        const QueuedJob& job = slot.assignment.job;
        if (!slot.awaited) {
            if (record.error || !take_back(job.id)) return;
        } else if (!died) {
            queue_.finished(slot.assignment);
        } else if (queue_.died(slot.assignment)) {
            return say_of(job, "will run again on its own", record);
        } else {
            record.error = "set aside: run on its own, " + record.error.value_or("");
        }
        if (!record.error) ledger_.vet(job, record);
        if (record.error) {
            if (++n_failed_ <= max_notes) say_of(job, "failed", record);
            if (!died) ledger_.set_interruptions(job.id, 0);
        }
        const double seconds = crew_.clock() - slot.since;
        if (!slot.stuck) patience_.note(job, seconds + workload_.reused_seconds(record));
        progress_.count(job.cost, seconds, record.error.has_value());
        --n_left_;
        ledger_.ended(job, std::move(record));
        enqueue(backlog_.ended(job));
    }

    /// For a job that a stuck worker has finished after all. Returns false if another was quicker.
    bool take_back(JobId id) {
        for (auto& [worker, slot] : slots_) {
            if (!slot.awaited || slot.assignment.job.id != id) continue;
            slot.awaited = false;
            queue_.finished(slot.assignment);
            return true;
        }
        return queue_.withdraw(id);
    }

    void watch() {
        constexpr double watch_seconds = 0.2;
        next_watch_ = crew_.clock() + watch_seconds;
        std::optional<std::size_t> stuck_worker;
        bool any_moves = false;
        for (auto& [worker, slot] : slots_) {
            const QueuedJob& job = slot.assignment.job;
            const double seconds = crew_.clock() - slot.since;
            const bool silent = crew_.is_silent(worker);
            if (!silent && seconds <= patience_.seconds_for(job)) {
                any_moves = true;
                continue;
            }
            stuck_worker = worker;
            queue_.relieve(worker);
            // A job that hangs wherever it runs must not use up one worker after another.
            const bool gives_up = slot.awaited && (silent || stopping_ || given_up_.insert(job.id).second);
            if (!std::exchange(slot.stuck, true) && slot.awaited && ++n_stuck_ <= max_notes) {
                progress_.say(
                    fmt::format("{} {} on job {} ({}).{}", crew_.name(worker),
                                silent ? "has stopped answering" : "has spent " + duration_text(seconds),
                                to_string(job.id), workload_.label(job),
                                gives_up && !stopping_ ? " The next free rank gets it too." : ""));
            }
            if (gives_up) queue_.put_back(slot.assignment);
            slot.awaited = slot.awaited && !gives_up;
        }
        progress_.tick(stuck_worker && !any_moves ? crew_.name(*stuck_worker) : "");
    }

    /// That they did not end is no fault of theirs.
    void leave_running_jobs() {
        if (queue_.n_running() > 0) {
            const auto first =
                std::ranges::find_if(slots_, [](const auto& each) { return each.second.awaited; });
            progress_.say(fmt::format(
                "The wall time is over. Giving up {} unfinished job{}; {} had spent {} on its own.",
                queue_.n_running(), queue_.n_running() == 1 ? "" : "s", crew_.name(first->first),
                duration_text(crew_.clock() - first->second.since)));
        }
        for (const auto& [worker, slot] : slots_)
            ledger_.set_interruptions(slot.assignment.job.id, slot.assignment.job.interruptions);
    }

    void say_of(const Job& job, std::string_view what, const Record& record) {
        progress_.say(fmt::format("Job {} ({}) {}: {}", to_string(job.id), workload_.label(job), what,
                                  record.error.value_or("")));
    }

    const Workload& workload_;
    Backlog& backlog_;
    Crew& crew_;
    Ledger& ledger_;
    std::size_t n_left_ = 0;
    Progress progress_;
    JobQueue queue_;
    Patience patience_;
    std::map<std::size_t, Slot> slots_;  ///< By worker.
    std::set<JobId> given_up_;
    std::size_t n_failed_ = 0;
    std::size_t n_stuck_ = 0;
    bool stopping_ = false;
    double next_watch_ = 0;
};

}  // namespace

void run_jobs(const Workload& workload, const Backlog::Release& first, Backlog& backlog, Crew& crew,
              Ledger& ledger) {
    Master(workload, backlog, crew, ledger).run(first);
}

}  // namespace spide
