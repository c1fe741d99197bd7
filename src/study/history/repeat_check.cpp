#include "spide/study/repeat_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "spide/work/job_id.hpp"

namespace spide {
namespace {

/// The first to start shows an edit at any time since, and the latest one that was made and then undone.
std::vector<Job> witnesses(const CommandJobs& command, const Records& records, const RepeatOptions& options) {
    if (std::ranges::none_of(command.jobs, &Job::selected)) return {};
    std::vector<Job> done;
    std::ranges::copy_if(command.jobs, std::back_inserter(done), [&](const Job& job) {
        const auto found = records.find(job.id);
        return found != records.end() && !found->second.error;
    });
    const auto ended = [&](const Job& job) { return records.at(job.id).ended; };
    if (done.empty() || ended(std::ranges::max(done, {}, ended)) < options.since) return {};
    std::ranges::stable_sort(done, {},
                             [&](const Job& job) { return ended(job) - records.at(job.id).seconds; });

    std::vector<Job> chosen{done.front()};
    if (done.size() > 1) chosen.push_back(done.back());
    std::set<std::uint32_t> tasks{done.front().task, done.back().task};
    for (const Job& job : done) {
        if (chosen.size() < options.n_jobs && tasks.insert(job.task).second) chosen.push_back(job);
    }
    return chosen;
}

}  // namespace

RepeatFindings repeat_commands(const Study& study, const Records& records, const Repeat& repeat,
                               const RepeatOptions& options) {
    const std::vector<CommandJobs> commands = study.repeatable_commands();
    std::map<JobId, const CommandJobs*> command_of;
    std::vector<Job> jobs;
    for (const CommandJobs& command : commands) {
        for (const Job& job : witnesses(command, records, options)) {
            command_of[job.id] = &command;
            jobs.push_back(job);
        }
    }
    RepeatFindings findings;
    const auto repeat_all = [&] {
        Records repeated = jobs.empty() ? Records{} : repeat(jobs);
        findings.finished = repeated.size() == jobs.size();
        return repeated;
    };
    const Records first = repeat_all();
    if (!findings.finished) return findings;
    std::erase_if(jobs, [&](const Job& job) {
        return !first.at(job.id).error && !contradict(first.at(job.id), records.at(job.id));
    });
    const Records second = repeat_all();
    if (!findings.finished) return findings;

    std::map<const CommandJobs*, bool> is_erratic;
    for (const Job& job : jobs) {
        const Record& last = second.at(job.id);
        if (last.error) {
            throw std::runtime_error(
                fmt::format("job {} ({}) once succeeded and now fails, so its command may have changed. The "
                            "store keeps its "
                            "results. Mend the cause and run again: {}",
                            to_string(job.id), study.label(job), *last.error));
        }
        const bool varies = contradict(last, first.at(job.id));
        if (varies || contradict(last, records.at(job.id))) is_erratic[command_of.at(job.id)] |= varies;
    }
    for (const auto& [command, erratic] : is_erratic) {
        (erratic ? findings.erratic : findings.changed).push_back(command->arm);
        if (!erratic) findings.editions[command->edition] = study.held().versions.at(command->edition) + 1;
    }
    return findings;
}

}  // namespace spide
