#include "spide/study/history.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "spide/error.hpp"

namespace spide {
namespace {

bool has_results(const StoreContents& store) {
    return std::ranges::any_of(store.records, [](const auto& entry) { return !entry.second.error; });
}

std::set<JobId> shown_results(const Study& study, const StoreContents& store) {
    std::set<JobId> shown;
    const Agenda agenda = agenda_of(study, study.jobs(), store.records);
    for (const Job& job : agenda.needed) {
        if (store.has_result(job.id)) shown.insert(job.id);
    }
    return shown;
}

/// Whether the tables of `next` would show every result that those of `current` do.
bool covers(const Study& next, const Study& current, const StoreContents& store) {
    return std::ranges::includes(shown_results(next, store), shown_results(current, store));
}

}  // namespace

std::optional<Study> try_study(const HeldScenario& held) {
    try {
        return Study(held, "");
    } catch (const InputError&) {
        return std::nullopt;
    }
}

Study resumed(const Study& study, const StoreContents& store) {
    const Versions own = study.held().versions;
    Versions editions;
    for (const CommandJobs& command : study.repeatable_commands()) {
        for (const HeldScenario& held : store.scenarios) {
            const auto found = held.versions.find(command.edition);
            if (found != held.versions.end() && found->second > own.at(command.edition))
                editions[command.edition] = std::max(editions[command.edition], found->second);
        }
    }
    if (!store.scenarios.empty() && store.scenario().replicates_raised) {
        const auto last = try_study(store.scenario());
        // Another number of tasks is another scenario, which so many replicates might take past the limit.
        const auto n_tasks = [](const Study& each) { return each.jobs().size() / each.replicates(); };
        if (last && last->replicates() > study.replicates() && n_tasks(*last) == n_tasks(study)) {
            Study raised = study.revised(last->replicates(), editions);
            if (raised.resolved() == last->resolved()) return raised;
        }
    }
    return editions.empty() ? study : study.revised(0, editions);
}

bool is_stranger(const Study& study, const StoreContents& store) {
    const HeldScenario own = study.held();
    const auto is_related = [&](const HeldScenario& held) {
        if (held.file == own.file) return true;
        const auto other = try_study({held.text, own.versions});
        return other &&
               std::ranges::any_of(other->jobs(), [&](const Job& job) { return study.find(job.id); });
    };
    return has_results(store) && !store.scenarios.empty() &&
           std::ranges::none_of(store.scenarios, is_related);
}

void hold(const Study& study, StoreContents& store) {
    const HeldScenario held = study.held();
    if (!store.scenarios.empty() && !store.scenario().has_jobs_of(held)) {
        if (const auto last = try_study(store.scenario())) {
            describe_records(*last, store.records);
            // Another build spelt out other defaults.
            if (last->held().has_jobs_of(held)) store.scenarios[store.current] = held;
        }
        store.tables_current = false;
    }
    describe_records(study, store.records);
    store.hold(held);
}

void describe_records(const Study& study, Records& records) {
    for (auto& [id, record] : records) {
        if (!record.origin.data.empty()) continue;
        if (const Job* job = study.find(id)) record.origin = study.origin(*job);
    }
}

std::set<std::string> merge_stores(StoreContents& store, StoreContents other) {
    using DataSetKey = std::tuple<std::string_view, std::string_view, std::uint32_t>;
    const auto data_set = [](const JobOrigin& origin) {
        return DataSetKey{origin.source, origin.data, origin.replicate};
    };
    std::map<DataSetKey, const Record*> generated;
    for (const auto& [job, record] : store.records) {
        if (record.data_digest != 0) generated.emplace(data_set(record.origin), &record);
    }
    std::set<std::string> sources;
    std::set<std::string> versions;  // A command's cover its words and files.
    std::set<std::string> commands;
    for (const auto& [job, record] : other.records) {
        const auto same_data = generated.find(data_set(record.origin));
        const auto same_job = store.records.find(job);
        if (same_data != generated.end() && differ_in_data(*same_data->second, record)) {
            sources.insert(record.origin.source);
            commands.insert(record.origin.source);
        } else if (same_job != store.records.end() && differ_in_result(same_job->second, record)) {
            versions.insert(record.origin.versions);
            commands.insert("command " + record.origin.arm);
        }
    }
    std::erase_if(other.records, [&](const auto& entry) {
        return sources.contains(entry.second.origin.source) ||
               versions.contains(entry.second.origin.versions);
    });
    store.merge(std::move(other));
    return commands;
}

void offer_scenario(const HeldScenario& offered, StoreContents& store) {
    const auto next = try_study(offered);
    const auto current = try_study(store.scenario());
    if (!next || !current) return;
    const bool same_file = !offered.file.empty() && offered.file == store.scenario().file;
    if (same_file || covers(*next, *current, store)) store.hold(offered);
}

std::string note_of_other_results(const Study& study, const StoreContents& store) {
    const auto n = std::ranges::count_if(store.records, [&](const auto& entry) {
        return !entry.second.error && study.find(entry.first) == nullptr;
    });
    const Agenda agenda = agenda_of(study, study.jobs(), store.records);
    const auto n_spared =
        std::ranges::count_if(agenda.spared, [&](const Job& job) { return store.has_result(job.id); });
    std::vector<std::string> notes;
    if (n_spared > 0) {
        notes.push_back(
            fmt::format("Note: the store keeps {} result{} beyond the replicates that the targets need. "
                        "Smaller targets, or a higher \"min\", bring them into the tables.",
                        n_spared, n_spared == 1 ? "" : "s"));
    }
    if (n > 0) {
        notes.push_back(
            fmt::format("Note: the store keeps {} result{} outside its tables, of other scenarios or "
                        "versions. spide status "
                        "lists "
                        "those, and spide export --scenario N gives their tables.",
                        n, n == 1 ? "" : "s"));
    }
    return fmt::to_string(fmt::join(notes, "\n"));
}

}  // namespace spide
