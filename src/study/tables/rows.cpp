#include "study/tables/rows.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace spide::study {
namespace {

bool contains(const Names& names, std::string_view name) {
    return std::ranges::find(names, name) != names.end();
}

std::vector<Row> spread(const Row& first, const std::vector<Key>& keys) {
    std::vector<Row> rows{first};
    for (const Key& key : keys) {
        if (!key.values) continue;
        std::vector<Row> more;
        for (const Row& row : rows) {
            for (Value& value : key.values(row)) {
                more.push_back(row);
                more.back().chosen.emplace_back(key.name, std::move(value));
            }
        }
        rows = std::move(more);
    }
    return rows;
}

}  // namespace

TableLayout lay_out(std::span<const Source> sources) {
    const auto runs_along = [](Source source) {
        return contains(source.study_case->varied(), source.spec->along);
    };
    std::set<const Family*> narrowed;
    for (const Source source : sources) {
        if (runs_along(source)) narrowed.insert(source.study_case->family);
    }

    TableLayout layout;
    Names declared;
    Names varied;
    bool has_sweeps = false;
    const TableSpec* last_spec = nullptr;
    for (const Source source : sources) {
        if (narrowed.contains(source.study_case->family) && !runs_along(source)) continue;
        layout.sources.push_back(source);
        varied = joined(std::move(varied), source.study_case->varied());
        has_sweeps = has_sweeps || source.study_case->sweep != nullptr;
        if (std::exchange(last_spec, source.spec) != source.spec) {
            declared = joined(declared, names_of(source.spec->keys));
            layout.metrics = joined(layout.metrics, names_of(source.spec->metrics));
        }
    }
    layout.keys = joined(joined(has_sweeps ? Names{"family", "sweep"} : Names{"family"}, declared), varied);
    return layout;
}

TableLayout lay_out(std::span<const Case> cases, TableSpec FamilyKind::*member) {
    std::vector<Source> sources;
    for (const Case& each : cases) sources.push_back({&each, &(each.family->kind->*member)});
    return lay_out(sources);
}

bool is_arm_key(const TableLayout& layout, std::string_view key) {
    return key == "method" || std::ranges::any_of(layout.sources, [&](Source source) {
               const Arm& arm = source.study_case->use->arm;
               return find_parameter(arm.domain->options, key) ||
                      (arm.command && arm.command->options.contains(key));
           });
}

std::vector<RowValues> read_rows(const Plan& plan, const TableLayout& layout, Source source,
                                 std::span<const Replicate> replicates) {
    const Case& study_case = *source.study_case;
    std::vector<RowValues> rows;
    std::vector<std::pair<Metric::Reader, double*>> readers;
    const Row first{&plan.tasks[study_case.task], &study_case.settings, plan.scenario.fdr,
                    study_case.reference_task.has_value()};
    for (Row& row : spread(first, source.spec->keys)) {
        RowValues values{
            std::move(row), {}, {layout.metrics.size(), std::vector<double>(replicates.size(), NAN)}};
        for (const std::string_view key : layout.keys) {
            const Value* value = values.row.find(key);
            values.keys.push_back(value ? std::optional(*value) : std::nullopt);
        }
        for (const Metric& metric : source.spec->metrics) {
            const auto column = std::ranges::find(layout.metrics, metric.name) - layout.metrics.begin();
            if (!metric.reader || column == std::ssize(layout.metrics)) continue;
            readers.emplace_back(metric.reader(values.row),
                                 values.metrics[static_cast<std::size_t>(column)].data());
        }
        rows.push_back(std::move(values));
    }

    // Records lie scattered in memory, so each is visited once, for all the rows.
    for (std::size_t i = 0; i < replicates.size(); ++i) {
        if (!replicates[i].record) continue;
        for (const auto& [read, values] : readers) values[i] = read(replicates[i]);
    }
    return rows;
}

}  // namespace spide::study
