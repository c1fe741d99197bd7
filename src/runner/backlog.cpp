#include "spide/runner/backlog.hpp"

#include <utility>

namespace spide {

Backlog::Release Backlog::open(std::span<const Job> jobs) {
    const Agenda agenda = agenda_of(workload_, jobs, store_.records);
    // Even a spared job may come to be needed, once a failure has given way to a result.
    for (const auto* waiting : {&agenda.undecided, &agenda.spared}) {
        for (const Job& job : *waiting) {
            if (!job.group) continue;
            Group& group = groups_[*job.group];
            group.held.push_back(job);
            if (waiting == &agenda.spared || store_.has_result(job.id)) continue;
            ++group.undecided.n_jobs;
            group.undecided.cost += job.cost;
        }
    }

    Release release;
    for (const Job& job : agenda.needed) {
        if (store_.has_result(job.id)) {
            ++release.n_done;
            continue;
        }
        const auto starts = store_.interruptions.find(job.id);
        release.jobs.push_back({job, starts == store_.interruptions.end() ? 0 : starts->second,
                                store_.records.contains(job.id)});
        if (job.group) ++groups_[*job.group].n_awaited;
    }
    return release;
}

Backlog::Release Backlog::ended(const Job& job) {
    if (!job.group || --groups_.at(*job.group).n_awaited > 0) return {};
    return open(std::exchange(groups_.at(*job.group), {}).held);
}

Effort Backlog::undecided() const {
    Effort total;
    for (const auto& entry : groups_) {
        total.n_jobs += entry.second.undecided.n_jobs;
        total.cost += entry.second.undecided.cost;
    }
    return total;
}

}  // namespace spide
