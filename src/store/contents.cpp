#include "spide/store/contents.hpp"

#include <algorithm>
#include <utility>

namespace spide {

bool StoreContents::has_result(JobId job) const {
    const auto record = records.find(job);
    return record != records.end() && !record->second.error;
}

std::size_t StoreContents::add(const HeldScenario& scenario) {
    const auto known =
        std::ranges::find_if(scenarios, [&](const HeldScenario& each) { return each.has_jobs_of(scenario); });
    const auto place = static_cast<std::size_t>(known - scenarios.begin());
    (known == scenarios.end() ? scenarios.emplace_back() : *known) = scenario;
    return place;
}

void StoreContents::hold(const HeldScenario& scenario) {
    const std::size_t place = add(scenario);
    if (std::exchange(current, place) != place) tables_current = false;
}

void StoreContents::add(Record record) {
    const auto job = record.job;
    if (has_result(job)) return;
    if (!record.error) interruptions.erase(job);
    records[job] = std::move(record);
    tables_current = false;
}

void StoreContents::add(const StudyRun& run) {
    const auto known = std::ranges::find(runs, run.id, &StudyRun::id);
    if (known == runs.end()) {
        runs.push_back(run);
    } else if (run.seconds >= known->seconds) {
        *known = run;
    }
}

void StoreContents::set_interruptions(JobId job, std::uint32_t count) {
    if (count == 0 || has_result(job)) {
        interruptions.erase(job);
    } else {
        interruptions[job] = count;
    }
}

void StoreContents::merge(StoreContents other) {
    for (const HeldScenario& scenario : other.scenarios) add(scenario);
    for (auto& entry : other.records) add(std::move(entry.second));
    for (const auto& [job, count] : other.interruptions)
        set_interruptions(job, std::max(count, interruptions[job]));
    for (const auto& run : other.runs) add(run);
}

}  // namespace spide
