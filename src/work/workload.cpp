#include "spide/work/workload.hpp"

namespace spide {

std::vector<Job> jobs_to_run(const Workload& workload, Shard shard) {
    std::vector<Job> jobs;
    for (const Job& job : workload.jobs()) {
        const std::uint64_t lot = job.group ? *job.group : job.bundle.value_or(job.id.value);
        const bool in_shard = job.in_every_shard || lot % shard.count == shard.number - 1;
        if (job.selected && in_shard) jobs.push_back(job);
    }
    return jobs;
}

Agenda agenda_of(const Workload& workload, std::span<const Job> jobs, const Records& records) {
    Agenda agenda;
    Needs needs;
    for (const Job& job : jobs) {
        if (job.group && !needs.contains(job.task)) needs.merge(workload.needs(*job.group, records));
        if (!job.group || job.replicate <= needs.at(job.task).least) {
            agenda.needed.push_back(job);
        } else {
            (job.replicate <= needs.at(job.task).most ? agenda.undecided : agenda.spared).push_back(job);
        }
    }
    return agenda;
}

}  // namespace spide
