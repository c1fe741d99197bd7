#include "runner/progress.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "runner/process.hpp"
#include "spide/store/job_counts.hpp"
#include "spide/work/duration_text.hpp"

namespace spide {
namespace {

constexpr double bar_seconds = 0.25;
constexpr double min_log_seconds = 10;
constexpr double max_log_seconds = 60;
constexpr std::size_t bar_width = 20;

/// Progress that cannot be shown, as on a full disk, is no reason to stop.
void show(const std::string& text) {
    std::fputs(text.c_str(), stderr);
}

}  // namespace

void say(std::string_view line) {
    show(fmt::format("{}\n", line));
}

Progress::Progress(const Backlog& backlog, std::size_t n_workers)
    : backlog_(backlog),
      on_terminal_(process::reports_to_terminal()),
      n_workers_(n_workers),
      start_(process::uptime()),
      next_tick_(start_ + (on_terminal_ ? 0 : min_log_seconds)) {}

Progress::~Progress() {
    erase_bar();
}

void Progress::expect(const Backlog::Release& release) {
    n_jobs_ += release.jobs.size() + release.n_done;
    n_done_ += release.n_done;
    for (const auto& job : release.jobs) total_cost_ += job.cost;
}

void Progress::count(double cost, double seconds, bool failed) {
    ++(failed ? n_failed_ : n_done_);
    if (failed) {
        total_cost_ -= cost;
    } else {
        ended_cost_ += cost;
        ended_seconds_ += seconds;
    }
}

void Progress::tick(std::string_view stuck_rank) {
    const double now = process::uptime();
    if (now < next_tick_) return;
    if (!on_terminal_) {
        next_tick_ = now + std::clamp((now - start_) / 4, min_log_seconds, max_log_seconds);
        return say(state(stuck_rank));
    }
    next_tick_ = now + bar_seconds;
    const double most_cost = total_cost_ + backlog_.undecided().cost;
    const double share = most_cost > 0 ? std::clamp(ended_cost_ / most_cost, 0.0, 1.0) : 0;
    const std::string filled(static_cast<std::size_t>(share * bar_width), '#');
    show(fmt::format("\r[{:.<{}}] {}\033[K", filled, bar_width, state(stuck_rank)));
    bar_shown_ = true;
}

void Progress::say(std::string_view line) {
    erase_bar();
    spide::say(line);
}

std::string Progress::state(std::string_view stuck_rank) const {
    const Effort undecided = backlog_.undecided();
    auto text = fmt::format("{} of {} jobs done", n_done_, count_text(n_jobs_, undecided.n_jobs));
    if (n_failed_ > 0) text += fmt::format(", {} failed", n_failed_);
    if (!stuck_rank.empty()) return fmt::format("{}. {} is stuck", text, stuck_rank);
    const auto n_left = n_jobs_ - n_done_ - n_failed_;
    if (ended_cost_ > 0 && n_left > 0) {
        const auto seconds_with = [&](Effort more) {
            const double cost = std::max(total_cost_ - ended_cost_, 0.0) + more.cost;
            const auto n_busy = static_cast<double>(std::min(n_workers_, n_left + more.n_jobs));
            return cost * ended_seconds_ / ended_cost_ / n_busy;
        };
        const double least = seconds_with({});
        text +=
            fmt::format(", about {} left", duration_text(least, std::max(least, seconds_with(undecided))));
    }
    return text;
}

void Progress::erase_bar() {
    if (bar_shown_) std::fputs("\r\033[K", stderr);
    bar_shown_ = false;
}

}  // namespace spide
