#include "spide/runner/queue.hpp"

#include <algorithm>
#include <functional>

namespace spide {
namespace {

constexpr std::uint32_t interruptions_until_alone = 2;

}  // namespace

void JobQueue::add(std::span<const QueuedJob> jobs) {
    for (const auto& job : jobs) {
        if (job.interruptions > 0) ++suspects_[job.task];
        if (job.interruptions >= interruptions_until_alone) {
            alone_.push_back(job);
            continue;
        }
        // Among equals the suspects go first, which soon clears the rest of their task.
        const Turn turn = job.failed_before ? Turn::failed_before : Turn::usual;
        shared_.emplace(Place{turn, -job.cost, job.interruptions == 0}, job);
    }
    // A job that takes the whole run down even from its own process must not keep the others waiting.
    std::ranges::stable_sort(alone_, {}, [](const QueuedJob& job) {
        return std::tuple(job.interruptions, job.failed_before, -job.cost);
    });
}

std::optional<Assignment> JobQueue::take() {
    if (!shared_.empty()) {
        const QueuedJob job = shared_.extract(shared_.begin()).mapped();
        ++n_running_;
        return Assignment{job, suspects_[job.task] > 0 ? Isolation::own_process : Isolation::none};
    }
    if (n_running_ > 0 || alone_.empty()) return std::nullopt;
    const Assignment next{alone_.front(), Isolation::alone};
    alone_.pop_front();
    ++n_running_;
    return next;
}

void JobQueue::finished(const Assignment& assignment) {
    --n_running_;
    if (assignment.job.interruptions > 0) --suspects_[assignment.job.task];
}

bool JobQueue::died(const Assignment& assignment) {
    --n_running_;
    if (assignment.isolation == Isolation::alone) return false;
    auto job = assignment.job;
    if (job.interruptions++ == 0) ++suspects_[job.task];
    alone_.push_front(job);
    return true;
}

void JobQueue::put_back(const Assignment& assignment) {
    --n_running_;
    if (assignment.isolation == Isolation::alone) return alone_.push_front(assignment.job);
    shared_.emplace_hint(shared_.begin(), Place{Turn::put_back, 0, false}, assignment.job);
}

bool JobQueue::withdraw(JobId job) {
    const auto take_out = [&](auto& waiting, const auto& job_of) {
        const auto found = std::ranges::find(waiting, job, [&](const auto& each) { return job_of(each).id; });
        if (found == waiting.end()) return false;
        if (job_of(*found).interruptions > 0) --suspects_[job_of(*found).task];
        waiting.erase(found);
        return true;
    };
    return take_out(shared_, [](const auto& entry) { return entry.second; }) ||
           take_out(alone_, std::identity{});
}

}  // namespace spide
