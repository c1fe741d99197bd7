// Records to tables, in each of the shapes that a kind may declare.

#include <algorithm>
#include <cmath>
#include <map>

#include "spide/stats/summary.hpp"
#include "spide/work/job_id.hpp"
#include "study/tables/results.hpp"
#include "study/tables/table_builder.hpp"

namespace spide {
namespace {

using namespace study;

using Integers = std::vector<std::int64_t>;
using Numbers = std::vector<double>;

std::vector<std::string> key_names(const TableLayout& layout) {
    return {layout.keys.begin(), layout.keys.end()};
}

std::vector<Column> plain_columns(const TableLayout& layout, std::vector<Column> columns = {}) {
    for (const std::string_view metric : layout.metrics) columns.push_back({std::string(metric), Numbers{}});
    return columns;
}

std::vector<Column> summary_columns(const TableLayout& layout) {
    std::vector<Column> columns;
    for (const std::string_view metric : layout.metrics) {
        for (const std::string_view suffix : {"", "_sd", "_se", "_n", "_median", "_q1", "_q3"}) {
            columns.push_back({std::string(metric).append(suffix), Numbers{}});
            if (suffix == "_n") columns.back().values = Integers{};
        }
    }
    return columns;
}

/// The metrics that have a target get the standard error that it is checked with. `has_target` may be empty.
void add_summary(TableBuilder& writer, KeyValues keys, const std::vector<Numbers>& metrics,
                 const std::vector<bool>& has_target = {}) {
    writer.add_rows(std::move(keys), 1);
    std::size_t column = 0;
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
        const Summary summary = summarise(metrics[metric]);
        const double se = summary.n > 1 ? summary.sd / std::sqrt(static_cast<double>(summary.n)) : NAN;
        writer.values<double>(column++).push_back(summary.mean);
        writer.values<double>(column++).push_back(summary.sd);
        writer.values<double>(column++).push_back(
            !has_target.empty() && has_target[metric] ? cautious_se(metrics[metric]) : se);
        writer.values<std::int64_t>(column++).push_back(static_cast<std::int64_t>(summary.n));
        for (const double quartile : {summary.median, summary.q1, summary.q3}) {
            writer.values<double>(column++).push_back(quartile);
        }
    }
}

TableBuilder summary_table(const TableLayout& layout, const Results& results) {
    TableBuilder writer(key_names(layout), summary_columns(layout));
    const std::optional<Precision>& precision = results.plan().scenario.precision;
    std::vector<bool> has_target;
    for (const std::string_view metric : layout.metrics)
        has_target.push_back(precision && precision->targets.contains(metric));
    for (const Source source : layout.sources) {
        for (RowValues& row : results.rows(layout, source))
            add_summary(writer, std::move(row.keys), row.metrics, has_target);
    }
    return writer;
}

std::vector<Numbers> differences(std::vector<Numbers> metrics, const std::vector<Numbers>& versus) {
    for (std::size_t metric = 0; metric < metrics.size(); ++metric) {
        Numbers& values = metrics[metric];
        values.resize(std::min(values.size(), versus[metric].size()));
        for (std::size_t i = 0; i < values.size(); ++i) values[i] -= versus[metric][i];
    }
    return metrics;
}

/// `rows` are those of one design point. Each is set against the earlier ones that differ only in arm keys.
void add_pairs(TableBuilder& writer, const std::vector<RowValues>& rows,
               std::span<const std::size_t> arm_keys) {
    std::map<KeyValues, std::vector<const RowValues*>> earlier;
    for (const RowValues& row : rows) {
        KeyValues shared = row.keys;
        for (const std::size_t key : arm_keys) shared[key].reset();
        std::vector<const RowValues*>& peers = earlier[shared];
        for (const RowValues* versus : peers) {
            KeyValues keys = row.keys;
            for (const std::size_t key : arm_keys) keys.push_back(versus->keys[key]);
            add_summary(writer, std::move(keys), differences(row.metrics, versus->metrics));
        }
        peers.push_back(&row);
    }
}

TableBuilder paired_table(const TableLayout& layout, const Results& results) {
    std::vector<std::string> names = key_names(layout);
    std::vector<std::size_t> arm_keys;
    for (std::size_t key = 0; key < layout.keys.size(); ++key) {
        if (!is_arm_key(layout, layout.keys[key])) continue;
        arm_keys.push_back(key);
        names.push_back(names[key] == "method" ? "versus" : "versus." + names[key]);
    }
    TableBuilder writer(std::move(names), summary_columns(layout));
    for (auto source = layout.sources.begin(); source != layout.sources.end();) {
        const Case& first = *source->study_case;
        std::vector<RowValues> rows;
        for (; source != layout.sources.end() && source->study_case->family == first.family &&
               source->study_case->point == first.point;
             ++source) {
            std::ranges::move(results.rows(layout, *source), std::back_inserter(rows));
        }
        add_pairs(writer, rows, arm_keys);
    }
    return writer;
}

TableBuilder pooled_table(const TableLayout& layout, const Results& results) {
    TableBuilder writer(key_names(layout), plain_columns(layout));
    for (const Source source : layout.sources) {
        std::vector<const Record*> records;
        for (std::size_t replicate = 1; replicate <= results.stop(*source.study_case).replicates;
             ++replicate) {
            if (const Record* record = results.record(source.study_case->task, replicate)) {
                records.push_back(record);
            }
        }
        for (RowValues& row : results.rows(layout, source)) {
            const std::vector<Numbers> columns = source.spec->pool(row.row, records);
            writer.add_rows(std::move(row.keys), columns.front().size());
            for (std::size_t column = 0; column < columns.size(); ++column) {
                std::ranges::copy(columns[column], std::back_inserter(writer.values<double>(column)));
            }
        }
    }
    return writer;
}

std::vector<TableLayout> table_layouts(const Plan& plan) {
    Names names;
    std::map<std::string_view, std::vector<Source>> sources;
    for (const Case& each : plan.cases) {
        for (const TableSpec& spec : each.family->kind->tables) {
            if (!sources.contains(spec.name)) names.push_back(spec.name);
            sources[spec.name].push_back({&each, &spec});
        }
    }
    std::vector<TableLayout> layouts;
    for (const std::string_view name : names) {
        layouts.push_back(lay_out(sources[name]));
        if (plan.scenario.precision) layouts.back().keys.push_back(reached_max_key);
    }
    return layouts;
}

}  // namespace

std::vector<Table> Study::tables(const Records& records) const {
    const Results results(*plan_, records);
    std::vector<Table> tables;
    for (const TableLayout& layout : table_layouts(*plan_)) {
        const TableShape shape = layout.spec().shape;
        const auto make = shape == TableShape::paired   ? paired_table
                          : shape == TableShape::pooled ? pooled_table
                                                        : summary_table;
        TableBuilder writer = make(layout, results);
        if (!writer.empty()) tables.push_back(std::move(writer).finish(layout.spec().name));
    }
    return tables;
}

Table Study::replicate_table(const Records& records) const {
    const Results results(*plan_, records);
    const TableLayout layout = lay_out(plan_->cases, &FamilyKind::replicates);
    const std::vector<Column> leading{{"replicate", Integers{}}, {"job", std::vector<std::string>{}}};
    std::vector<Column> columns = plain_columns(layout, leading);
    const std::size_t status = columns.size();
    columns.push_back({"status", std::vector<std::string>{}});
    TableBuilder writer(key_names(layout), std::move(columns));
    for (const Source source : layout.sources) {
        for (RowValues& row : results.all_rows(layout, source)) {
            std::size_t n_rows = 0;
            for (std::size_t i = 0; i < row.metrics.front().size(); ++i) {
                const Record* record = results.record_or_failure(source.study_case->task, i + 1);
                if (!record) continue;
                ++n_rows;
                writer.values<std::int64_t>(0).push_back(static_cast<std::int64_t>(i + 1));
                writer.values<std::string>(1).push_back(to_string(record->job));
                writer.values<std::string>(status).emplace_back(record->error ? "failed" : "ok");
                for (std::size_t metric = 0; metric < row.metrics.size(); ++metric) {
                    writer.values<double>(leading.size() + metric).push_back(row.metrics[metric][i]);
                }
            }
            writer.add_rows(std::move(row.keys), n_rows);
        }
    }
    return std::move(writer).finish("replicates");
}

}  // namespace spide
