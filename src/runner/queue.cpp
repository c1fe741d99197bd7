#include "spide/runner/queue.hpp"

#include <algorithm>
#include <tuple>

namespace spide {
namespace {

constexpr std::uint32_t interruptions_until_alone = 2;

}  // namespace

JobQueue::JobQueue(std::vector<QueuedJob> jobs) {
    // Among equals the suspects go first, which soon clears the rest of their task.
    std::ranges::stable_sort(jobs, {}, [](const QueuedJob& job) {
        return std::tuple(job.failed_before, -job.cost, job.interruptions == 0);
    });
    for (const auto& job : jobs) {
        (job.interruptions < interruptions_until_alone ? shared_ : alone_).push_back(job);
        if (job.interruptions > 0) ++suspects_[job.task];
    }
    // A job that takes the whole run down even from its own process must not keep the others waiting.
    std::ranges::stable_sort(alone_, {}, &QueuedJob::interruptions);
}

std::optional<Assignment> JobQueue::take() {
    auto& source = shared_.empty() && n_running_ == 0 ? alone_ : shared_;
    if (source.empty()) return std::nullopt;
    const auto job = source.front();
    source.pop_front();
    ++n_running_;
    if (&source == &alone_) return Assignment{job, Isolation::alone};
    return Assignment{job, suspects_[job.task] > 0 ? Isolation::own_process : Isolation::none};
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
    (assignment.isolation == Isolation::alone ? alone_ : shared_).push_front(assignment.job);
}

bool JobQueue::withdraw(JobId job) {
    for (auto* waiting : {&shared_, &alone_}) {
        const auto found = std::ranges::find(*waiting, job, &QueuedJob::id);
        if (found == waiting->end()) continue;
        if (found->interruptions > 0) --suspects_[found->task];
        waiting->erase(found);
        return true;
    }
    return false;
}

}  // namespace spide
