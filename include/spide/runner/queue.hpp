#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "spide/work/workload.hpp"

namespace spide {

struct QueuedJob : Job {
    std::uint32_t interruptions = 0;  ///< How often its process ended before it did.
    bool failed_before = false;
};

/// How a job is kept from harming the others.
enum class Isolation : std::uint8_t {
    none,
    own_process,  ///< In a child process, so that its crash is seen and takes nothing else down.
    alone,        ///< The same, while no other job runs, so that no other can use up its memory.
};

struct Assignment {
    QueuedJob job;
    Isolation isolation = Isolation::none;
};

/// Decides which job runs next, and with what care. It knows no clocks.
///
/// The longest jobs go first, so that the last to finish are short; those that failed before follow. A bundle
/// goes by its longest job, and stays with the worker that began it. Others take from it only if it would
/// otherwise end last, or if they find nothing else, and they never part twins.
///
/// After a run has died nobody knows which of the jobs in flight, if any, was the cause. So each gets its
/// own process, as do the other replicates of its task until it has finished. A job that has been
/// interrupted twice waits until the end and runs alone.
class JobQueue {
public:
    JobQueue() = default;
    explicit JobQueue(const std::vector<QueuedJob>& jobs) { add(jobs); }

    /// They take their places among those that wait.
    void add(std::span<const QueuedJob> jobs);
    /// Nothing if no job may start on this worker until one of those running has ended, or if none is left.
    [[nodiscard]] std::optional<Assignment> take(std::size_t worker);
    /// The job ran to its end, with a result or an exception.
    void finished(const Assignment& assignment);
    /// The job's own process died. Returns whether it will run again; if not, it is set aside.
    [[nodiscard]] bool died(const Assignment& assignment);
    /// The job's worker is stuck. It is the next to start.
    void put_back(const Assignment& assignment);
    /// Leaves the rest of a stuck worker's bundle to the others.
    void relieve(std::size_t worker);
    /// Takes out a job that was put back, and that has finished after all. Returns whether it was waiting.
    [[nodiscard]] bool withdraw(JobId job);

    [[nodiscard]] std::size_t n_running() const { return n_running_; }

private:
    enum class Turn : std::uint8_t { put_back, interrupted_bundle, usual, failed_before };
    /// The lowest goes first: the turn, minus the cost of the first job, and whether it is free of suspicion.
    using Place = std::tuple<Turn, double, bool>;

    /// One job, or those of a bundle: the longest first, but each with its twins.
    using Lot = std::list<QueuedJob>;

    using Lots = std::map<std::size_t, Lot>;

    void add_lot(Lot lot);
    [[nodiscard]] Lot take_first_lot();
    /// The entry of `begun_` that a worker without one should take from, or its end. It may be a new one.
    [[nodiscard]] Lots::iterator choose_lot(std::size_t worker);
    /// Gives the worker its next job and that job's twins, if there is any.
    void find_twins(std::size_t worker);
    [[nodiscard]] std::optional<QueuedJob> take_shared(std::size_t worker);
    [[nodiscard]] Turn first_turn() const { return std::get<Turn>(shared_.begin()->first); }

    std::multimap<Place, Lot> shared_;
    // By worker, and without empty lots.
    Lots twins_;  ///< Those of its last job.
    Lots begun_;  ///< The rest of its bundle.
    std::deque<QueuedJob> alone_;
    std::map<std::uint32_t, std::size_t> suspects_;  ///< For each task, its jobs that may have crashed.
    std::size_t n_running_ = 0;
    double waiting_cost_ = 0;  ///< Of `shared_`.
};

}  // namespace spide
