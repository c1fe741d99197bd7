// Each arm against one baseline, from the table of all pairs.

#include <algorithm>

#include "report/study/chart.hpp"
#include "report/study/sections.hpp"

namespace spide::report {
namespace {

const std::string table_name = "paired_differences";

const Outline::Arm& baseline_of(const Outline::Family& family) {
    const auto usual = std::ranges::find_if(
        family.arms, [](const Outline::Arm& arm) { return arm.name == "intercept" && arm.changes.empty(); });
    return usual != family.arms.end() ? *usual : family.arms.front();
}

/// The column that holds for one arm of a pair what `name` holds for the other; `name` if there is none.
std::string counterpart(const TableView& table, const std::string& name) {
    const std::string other = name == "method" ? "versus" : "versus." + name;
    return table.has(other) ? other : name;
}

/// Whether the row's `method`, or with `second` its `versus`, is the baseline.
bool is_baseline(const Scope& scope, const TableView& table, std::size_t row, bool second) {
    const auto text = [&](const std::string& key) {
        return table.text(row, second ? counterpart(table, key) : key);
    };
    return entry_of(scope.family, text) == &baseline_of(scope.family);
}

/// The scope's pairs with the baseline, each as the other arm minus the baseline.
Table against_baseline(const Scope& scope, const Table& pairs) {
    const TableView table(pairs);
    std::vector<std::pair<std::size_t, bool>> picks;
    for (const std::size_t row : table.rows_where({{"family", scope.family.name}})) {
        const bool turned = is_baseline(scope, table, row, false);
        if (turned != is_baseline(scope, table, row, true)) picks.emplace_back(row, turned);
    }

    Table result{table_name, {}};
    for (const Column& column : pairs.columns) {
        if (column.name.starts_with("versus")) continue;
        const std::string other = counterpart(table, column.name);
        const double sign = table.has(column.name + "_median") ? -1 : 1;
        std::vector<std::string> texts;
        std::vector<double> numbers;
        const bool is_text = std::holds_alternative<std::vector<std::string>>(column.values);
        for (const auto& [row, turned] : picks) {
            const std::string& source = turned ? other : column.name;
            if (is_text) {
                texts.push_back(table.text(row, source));
            } else {
                // Adding 0 turns −0 into 0.
                numbers.push_back((turned ? sign : 1) * table.number(row, source) + 0.0);
            }
        }
        result.columns.push_back({column.name, std::move(numbers)});
        if (is_text) result.columns.back().values = std::move(texts);
    }
    return result;
}

Measure difference(std::string metric, std::string label) {
    return {std::move(metric), std::move(label), Guide{"no difference", 0}};
}

void add_differences(Section& section, const Scope& scope, const Table& pairs, std::string_view along,
                     const std::string& what, std::vector<Measure> measures) {
    const Outline::Arm& baseline = baseline_of(scope.family);
    const std::string name = entry_label(baseline);
    const Table table = against_baseline(scope, pairs);
    add_chart(section, scope,
              {.title = "Differences in " + what + " from " + name,
               .what = "Each arm's " + what + " minus that of " + name + " on the same data sets" +
                       (scope.changed_options().empty()
                            ? "."
                            : ", which stays the baseline where a panel changes the options of arms."),
               .how = "Pairing removes the noise that the arms share, so these error bars are the ones to "
                      "compare arms by.",
               .table = table_name,
               .measures = std::move(measures),
               .x = scope.along(along),
               .versus = name},
              {&table, 1});
}

}  // namespace

Section paired_section(const Results& results) {
    Section section{"Paired differences"};
    const auto pairs = std::ranges::find(results.store.tables, table_name, &Table::name);
    if (pairs == results.store.tables.end()) return section;
    for (const Scope& scope : scopes_of(results, "null")) {
        add_differences(section, scope, *pairs, "S", "type-I error",
                        {difference("type1", "Difference in type-I error")});
    }
    for (const Scope& scope : scopes_of(results, "power")) {
        add_differences(
            section, scope, *pairs, "", "FDP, recall and raw power",
            {difference("fdp_all", "Difference in FDP over all triplets"),
             difference("tpr", "Difference in recall"), difference("power_raw", "Difference in raw power")});
    }
    return section;
}

}  // namespace spide::report
