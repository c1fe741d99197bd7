#include "spide/runner/tally.hpp"

#include <fmt/format.h>

#include <cmath>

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

std::vector<Job> jobs_to_run(const Study& study, Shard shard) {
    std::vector<Job> jobs;
    for (const auto& job : study.jobs()) {
        if (job.selected && job.id.value % shard.count == shard.number - 1) jobs.push_back(job);
    }
    return jobs;
}

std::vector<Job> Tally::left() const {
    auto jobs = missing;
    jobs.insert(jobs.end(), failed.begin(), failed.end());
    return jobs;
}

std::string Tally::summary() const {
    return fmt::format("{} of {} jobs done, {} failed, {} missing", n_done, n_jobs(), failed.size(),
                       missing.size());
}

Tally tally(std::span<const Job> jobs, const StoreContents& store) {
    Tally result;
    for (const auto& job : jobs) {
        if (store.has_result(job.id)) {
            ++result.n_done;
        } else {
            (store.records.contains(job.id) ? result.failed : result.missing).push_back(job);
        }
    }
    return result;
}

std::string explain_jobs(const Study& study, std::span<const Job> jobs, const StoreContents& store,
                         std::size_t max_lines) {
    std::string text;
    for (const auto& job : jobs.first(std::min(jobs.size(), max_lines))) {
        text += fmt::format("  {}  {}: {}\n", to_string(job.id), study.label(job), reason(job.id, store));
    }
    if (jobs.size() > max_lines) {
        text += fmt::format("  and {} more, which spide status --all lists\n", jobs.size() - max_lines);
    }
    return text;
}

std::string duration_text(double seconds) {
    if (seconds < 9.95) return fmt::format("{:.1f} s", seconds);
    const auto whole = std::llround(seconds);
    if (whole < 60) return fmt::format("{} s", whole);
    if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
    return fmt::format("{} h {:02} min", whole / 3600, whole % 3600 / 60);
}

}  // namespace spide
