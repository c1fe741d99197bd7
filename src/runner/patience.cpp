#include "spide/runner/patience.hpp"

#include <algorithm>

namespace spide {

void Patience::note(const Job& job, double seconds) {
    double& of_task = longest_of_task_[job.task];
    of_task = std::max(of_task, seconds);
    longest_ = std::max(longest_, seconds);
    // The time of a tiny job is mostly messages, and says nothing of a large one.
    if (!job.timeout) slowest_pace_ = std::max(slowest_pace_, seconds / std::max(job.cost, 0.1));
}

double Patience::seconds_for(const Job& job) const {
    constexpr double least = 5;
    constexpr double least_if_unknown = 30;
    const double by_cost = std::max(least_if_unknown, 30 * slowest_pace_ * job.cost);
    if (job.timeout) return *job.timeout + by_cost;
    const auto known = longest_of_task_.find(job.task);
    return known == longest_of_task_.end() ? by_cost : std::max(least, 10 * known->second);
}

}  // namespace spide
