#include "spide/work/workload.hpp"

namespace spide {

std::vector<Job> jobs_to_run(const Workload& workload, Shard shard) {
    std::vector<Job> jobs;
    for (const Job& job : workload.jobs()) {
        const bool in_shard = job.in_every_shard || job.id.value % shard.count == shard.number - 1;
        if (job.selected && in_shard) jobs.push_back(job);
    }
    return jobs;
}

}  // namespace spide
