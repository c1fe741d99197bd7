#include "spide/store/job_counts.hpp"

#include <fmt/format.h>

#include "spide/work/job_id.hpp"

namespace spide {
namespace {

std::string reason(JobId job, const StoreContents& store) {
    if (const auto record = store.records.find(job); record != store.records.end()) {
        return record->second.error.value_or("done");
    }
    const auto starts = store.interruptions.find(job);
    if (starts == store.interruptions.end()) return "not started";
    if (starts->second == 1) return "started, and still running or interrupted";
    return fmt::format("started {} times without finishing", starts->second);
}

}  // namespace

std::vector<Job> JobCounts::left() const {
    auto jobs = missing;
    jobs.insert(jobs.end(), failed.begin(), failed.end());
    return jobs;
}

std::string JobCounts::summary() const {
    return fmt::format("{} of {} jobs done, {} failed, {} missing", n_done, n_jobs(), failed.size(),
                       missing.size());
}

JobCounts count_jobs(std::span<const Job> jobs, const StoreContents& store) {
    JobCounts result;
    for (const auto& job : jobs) {
        if (store.has_result(job.id)) {
            ++result.n_done;
        } else {
            (store.records.contains(job.id) ? result.failed : result.missing).push_back(job);
        }
    }
    return result;
}

std::string explain_jobs(const Workload& workload, std::span<const Job> jobs, const StoreContents& store,
                         std::size_t max_lines) {
    std::string text;
    for (const auto& job : jobs.first(std::min(jobs.size(), max_lines))) {
        text += fmt::format("  {}  {}: {}\n", to_string(job.id), workload.label(job), reason(job.id, store));
    }
    if (jobs.size() > max_lines) {
        text += fmt::format("  and {} more, which spide status --all lists\n", jobs.size() - max_lines);
    }
    return text;
}

}  // namespace spide
