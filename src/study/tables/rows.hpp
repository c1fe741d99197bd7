#pragma once

#include <optional>
#include <span>
#include <vector>

#include "study/plan/plan.hpp"

namespace spide::study {

/// A row's value in each key column; none where its domain has no such parameter.
using KeyValues = std::vector<std::optional<Value>>;

/// A row of a table before it is summarised.
struct RowValues {
    Row row;
    KeyValues keys;
    /// For each of the table's metrics, a value for each replicate from the first; NaN where missing.
    std::vector<std::vector<double>> metrics;
};

/// A case, and what its kind declares for one table.
struct Source {
    const Case* study_case = nullptr;
    const TableSpec* spec = nullptr;
};

/// The columns of a table and the cases that feed it. They follow from the scenario alone.
struct TableLayout {
    std::vector<Source> sources;
    Names keys;
    Names metrics;

    [[nodiscard]] const TableSpec& spec() const { return *sources.front().spec; }
};

/// `sources` all name one table, and each family's are neighbours.
[[nodiscard]] TableLayout lay_out(std::span<const Source> sources);

/// The layout of the table that each kind declares in `member`, over all the plan's cases.
[[nodiscard]] TableLayout lay_out(std::span<const Case> cases, TableSpec FamilyKind::*member);

/// Whether the key tells arms apart, and not data sets or levels.
[[nodiscard]] bool is_arm_key(const TableLayout& layout, std::string_view key);

[[nodiscard]] inline const Record* if_succeeded(const Record* record) {
    return record && !record->error ? record : nullptr;
}

/// The rows that a source gives, with the layout's keys and metrics. A replicate may lack its record.
[[nodiscard]] std::vector<RowValues> read_rows(const Plan& plan, const TableLayout& layout, Source source,
                                               std::span<const Replicate> replicates);

}  // namespace spide::study
