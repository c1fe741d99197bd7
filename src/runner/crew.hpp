#pragma once

#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/messages.hpp"
#include "runner/worker.hpp"
#include "runner/world.hpp"

namespace spide {

/// The workers as the master sees them, numbered by rank. Worker 0 is a thread of the master's process.
/// No call waits for long on a rank that does not answer; one that answers late joins in then.
class Crew {
public:
    struct Report {
        std::size_t worker = 0;
        message::Outcome outcome;
    };

    Crew(World& world, WorkerThread& local);

    [[nodiscard]] std::size_t size() const { return world_.size(); }
    /// Such as "Rank 3 on node7".
    [[nodiscard]] std::string name(std::size_t worker) const;
    /// Those that workers have said that they use.
    [[nodiscard]] const std::set<std::string>& simd_targets() const { return simd_targets_; }

    /// The uptime by which the program must have ended.
    void set_deadline(double uptime) { deadline_ = uptime; }
    /// Until then, less what the ranks need to end.
    [[nodiscard]] double seconds_left() const;
    /// Seconds for which the master has been listening. A save, or a suspension of the whole run, adds
    /// little.
    [[nodiscard]] double clock() const { return clock_; }

    /// Shares the cores out among the ranks. Call it once, first.
    [[nodiscard]] ThreadPlan muster(const ThreadRequest& request);
    /// Starts a workload. Outcomes of earlier ones are dropped from now on.
    /// This and collect() throw InputError if a worker cannot follow.
    void brief(std::string briefing, std::string simd);

    /// Those that can take an order.
    [[nodiscard]] std::vector<std::size_t> idle() const { return {idle_.begin(), idle_.end()}; }
    void assign(std::size_t worker, const message::Order& order);
    /// The reports that have come; if there are none yet, waits a tenth of a second for news.
    [[nodiscard]] std::vector<Report> collect();
    /// Whether it owes a message, and has missed several heartbeats.
    [[nodiscard]] bool is_silent(std::size_t worker) const;
    /// Whether any has yet to finish what it was given.
    [[nodiscard]] bool has_busy_worker() const;

    /// Ends the work, and returns a rank that does not answer, if there is one.
    [[nodiscard]] std::optional<std::size_t> call_roll();
    /// Dismisses the other ranks, busy or not. They wait for each other in MPI_Finalize, so all must have
    /// answered the roll call.
    void dismiss();

private:
    enum class State { unheard, free, setting_up, working, called, present };
    struct Member {
        State state = State::unheard;
        RankPlace place{};
        std::size_t workload = 0;  ///< The number of the last that it was briefed for.
        double last_heard = 0;
    };

    void tell(std::size_t worker, message::Letter letter, State next);
    void expect_answer(std::size_t worker, State next);
    void hear(std::size_t worker, const message::Letter& letter, std::vector<Report>& reports);
    void set_free(std::size_t worker);
    /// Listens until none is in that state, but for those that are silent, or until time is up.
    void await(State state);

    World& world_;
    WorkerThread& local_;
    std::vector<Member> members_;
    std::set<std::size_t> idle_;
    std::set<std::string> simd_targets_;
    message::Setup setup_;
    std::shared_ptr<std::string> sealed_setup_;  ///< One copy for all other ranks.
    std::size_t workload_ = 0;                   ///< How many there have been.
    double deadline_ = std::numeric_limits<double>::infinity();
    double clock_ = 0;
    double last_look_;  ///< As an uptime.
};

}  // namespace spide
