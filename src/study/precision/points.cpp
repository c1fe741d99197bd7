// The stopping rule, applied to a study's design points.

#include "study/precision/points.hpp"

#include <algorithm>

#include "study/tables/rows.hpp"

namespace spide {
namespace {

using namespace study;

/// A case's replicates, up to the last that has ended.
struct EndedReplicates {
    std::vector<Replicate> replicates;
    std::vector<bool> ended;
};

EndedReplicates ended_replicates(const Plan& plan, const Case& each, const Records& records) {
    const auto find = [&](std::uint32_t task, std::size_t replicate) -> const Record* {
        const auto found = records.find(plan.jobs[plan.job_index(task, replicate)].id);
        return found == records.end() ? nullptr : &found->second;
    };
    EndedReplicates all;
    for (std::size_t number = 1; number <= plan.scenario.replicates; ++number) {
        const Record* own = find(each.task, number);
        const Record* reference = own && each.reference_task ? find(*each.reference_task, number) : nullptr;
        if (!own || (each.reference_task && !reference)) continue;
        all.replicates.resize(number);
        all.ended.resize(number);
        all.replicates.back() = {if_succeeded(own), if_succeeded(reference)};
        all.ended.back() = true;
    }
    return all;
}

}  // namespace

Stop study::stop_of(const Plan& plan, Point point, const Records& records) {
    const std::optional<Precision>& precision = plan.scenario.precision;
    if (!precision) return {plan.scenario.replicates, Stop::Reason::precise};

    std::vector<WatchedMean> means;
    for (const Case& each : point) {
        const auto [replicates, ended] = ended_replicates(plan, each, records);
        for (const auto& [metric, target] : precision->targets) {
            const TableSpec* table = each.family->kind->table_of_target(metric);
            if (table == nullptr) continue;
            for (RowValues& row : read_rows(plan, {{}, {}, {metric}}, {&each, table}, replicates))
                means.push_back({target, std::move(row.metrics.front()), ended});
        }
    }
    return find_stop(means, precision->min, plan.scenario.replicates);
}

Needs Study::needs(std::uint32_t group, const Records& records) const {
    Needs needs;
    for (const Point point : plan_->groups.at(group)) {
        const Stop stop = stop_of(*plan_, point, records);
        const std::size_t most = stop.reason == Stop::Reason::undecided ? replicates() : stop.replicates;
        for (const Case& each : point) {
            for (const std::uint32_t task : {each.task, each.reference_task.value_or(each.task)}) {
                Need& need = needs[task];
                need = {std::max(need.least, stop.replicates), std::max(need.most, most)};
            }
        }
    }
    return needs;
}

}  // namespace spide
