#include "spide/study/repeat_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "spide/work/job_id.hpp"

namespace spide {
namespace {

/// A finished job that is repeated for one of its commands.
struct Witness {
    const CommandJobs* command;
    Job job;

    [[nodiscard]] bool differs(const Records& a, const Records& b) const {
        return (command->is_generator ? differ_in_data : differ_in_result)(a.at(job.id), b.at(job.id));
    }
};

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
    std::vector<Witness> suspects;
    for (const CommandJobs& command : commands) {
        for (const Job& job : witnesses(command, records, options)) suspects.push_back({&command, job});
    }
    RepeatFindings findings;
    const auto repeat_all = [&] {
        std::vector<Job> jobs;
        for (const Witness& each : suspects) {
            if (std::ranges::count(jobs, each.job.id, &Job::id) == 0) jobs.push_back(each.job);
        }
        Records repeated = jobs.empty() ? Records{} : repeat(jobs);
        findings.finished = repeated.size() == jobs.size();
        return repeated;
    };
    const Records first = repeat_all();
    if (!findings.finished) return findings;
    std::erase_if(suspects, [&](const Witness& each) {
        return !first.at(each.job.id).error && !each.differs(first, records);
    });
    const Records second = repeat_all();
    if (!findings.finished) return findings;

    std::map<const CommandJobs*, bool> is_erratic;
    for (const Witness& each : suspects) {
        if (const auto& error = second.at(each.job.id).error) {
            throw std::runtime_error(
                fmt::format("job {} ({}) once succeeded and now fails, so its command may have changed. The "
                            "store keeps its "
                            "results. Mend the cause and run again: {}",
                            to_string(each.job.id), study.label(each.job), *error));
        }
        const bool varies = each.differs(second, first);
        if (varies || each.differs(second, records)) is_erratic[each.command] |= varies;
    }
    for (const auto& [command, erratic] : is_erratic) {
        (erratic ? findings.erratic : findings.changed).push_back(command->name);
        if (!erratic) findings.editions[command->edition] = study.held().versions.at(command->edition) + 1;
    }
    return findings;
}

}  // namespace spide
