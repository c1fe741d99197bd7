#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "spide/runner/backlog.hpp"

namespace spide {

/// Prints a line on standard error.
void say(std::string_view line);

/// Tells standard error how far a run has come: a bar on a terminal, and now and then a line in a log.
class Progress {
public:
    /// While the backlog has undecided jobs, what is left is a range: without them, and with them all.
    Progress(const Backlog& backlog, std::size_t n_workers);
    Progress(const Progress&) = delete;
    Progress& operator=(const Progress&) = delete;
    ~Progress();

    void expect(const Backlog::Release& release);
    /// A job of the estimated `cost` has ended after `seconds`.
    void count(double cost, double seconds, bool failed);
    /// Shows the state if it is time to. A `stuck_rank`, if named, is shown in place of the time left.
    void tick(std::string_view stuck_rank);
    /// Prints a line of its own.
    void say(std::string_view line);

private:
    [[nodiscard]] std::string state(std::string_view stuck_rank) const;
    void erase_bar();

    const Backlog& backlog_;
    bool on_terminal_;
    bool bar_shown_ = false;
    std::size_t n_workers_;
    std::size_t n_jobs_ = 0;
    std::size_t n_done_ = 0;
    std::size_t n_failed_ = 0;
    double total_cost_ = 0;
    double ended_cost_ = 0;
    double ended_seconds_ = 0;
    double start_;
    double next_tick_;
};

}  // namespace spide
