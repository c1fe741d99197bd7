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
    return fmt::format(
        "{} of {} jobs done, {} failed, {} missing{}", n_done, n_jobs(), failed.size(), missing.size(),
        undecided.empty() ? "" : fmt::format(", and up to {} more to reach the precision", undecided.size()));
}

JobCounts count_jobs(const Workload& workload, std::span<const Job> jobs, const StoreContents& store) {
    Agenda agenda = agenda_of(workload, jobs, store.records);
    JobCounts result;
    result.undecided = std::move(agenda.undecided);
    std::erase_if(result.undecided, [&](const Job& job) { return store.has_result(job.id); });
    for (const auto& job : agenda.needed) {
        if (store.has_result(job.id)) {
            ++result.n_done;
        } else {
            (store.records.contains(job.id) ? result.failed : result.missing).push_back(job);
        }
    }
    return result;
}

JobCounts count_jobs(const Workload& workload, const StoreContents& store) {
    return count_jobs(workload, workload.jobs(), store);
}

std::string count_text(std::size_t least, std::size_t more) {
    return more == 0 ? fmt::to_string(least) : fmt::format("{} to {}", least, least + more);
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
