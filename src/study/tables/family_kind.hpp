#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "study/plan/domain.hpp"

namespace spide::study {

/// The FDR level of metrics in tables that have no `fdr` key. Every job is scored at it.
inline constexpr double usual_fdr = 0.05;

/// With targets of precision, the last key of each table: whether the design point ran out of replicates.
inline constexpr std::string_view reached_max_key = "reached_max";

/// One row of a table, as its keys and metrics see it.
struct Row {
    const Task* task = nullptr;
    /// What the scenario sets for this design point and arm, with `family`, `sweep` and `method`.
    const Settings* settings = nullptr;
    std::span<const double> fdr_levels;  ///< The scenario's.
    bool has_reference = false;          ///< Whether Replicate::reference is set once that job has succeeded.
    std::vector<std::pair<std::string_view, Value>> chosen{};  ///< By the keys that have a function.

    /// The value that a key chose, or else the scenario's, or else the default. Null if there is none.
    [[nodiscard]] const Value* find(std::string_view name) const;
    [[nodiscard]] double number(std::string_view name) const;
    [[nodiscard]] const std::string& text(std::string_view name) const;
    /// The place in Task::fdr of the row's level.
    [[nodiscard]] std::size_t fdr_index() const;
};

/// A key column.
struct Key {
    std::string_view name;
    /// One row is made for each value. Without this function the key shows the setting of that name.
    std::vector<Value> (*values)(const Row&) = nullptr;
};

/// A row for each FDR level of the scenario.
[[nodiscard]] Key fdr_key();

/// One replicate of a row. Failed jobs never get here.
struct Replicate {
    const Record* record = nullptr;
    /// The job on the same data with FamilyKind::reference applied, or of the DomainMethod::partner.
    const Record* reference = nullptr;
};

struct Metric {
    /// NaN means missing.
    using Reader = std::function<double(Replicate)>;

    std::string_view name;
    /// Called once for each row, so that what is left to do for each record is little.
    std::function<Reader(const Row&)> reader{};
};

enum class TableShape {
    summary,  ///< Each metric's mean, SD, number and quartiles over the replicates.
    paired,   ///< The same of the differences between every two arms at a design point.
    pooled,   ///< Whatever TableSpec::pool makes of all the replicates.
};

/// Kinds that declare tables of the same name and shape share one table. It also gets the keys `family`,
/// `sweep` if there are sweeps, and every parameter that varies.
struct TableSpec {
    std::string_view name;
    std::vector<Key> keys;
    std::vector<Metric> metrics;
    TableShape shape = TableShape::summary;
    /// If some of a family's sweeps vary this parameter, the table leaves out the others.
    std::string_view along{};
    /// For each metric a column, all of one length.
    std::vector<std::vector<double>> (*pool)(const Row&, std::span<const Record* const>) = nullptr;
};

/// What a family's `kind` picks.
struct FamilyKind {
    std::string_view name;
    const Domain* domain = nullptr;
    Names default_arms;
    Settings data{};     ///< Over the scenario's data, and under the family's.
    Settings options{};  ///< Under the arms' own.
    /// If not empty, every job is compared with one that has these options, which the family gains if need
    /// be.
    Settings reference{};
    std::vector<TableSpec> tables;
    TableSpec replicates;  ///< Its part of Study::replicate_table.
    /// The range over all design points; only arm options are added to its keys. Its name, if any, is a
    /// remark.
    TableSpec headline;

    /// Those that may have a target of precision: all in its summaries, but for the tables named ...timing,
    /// whose wall times differ from run to run.
    [[nodiscard]] Names target_metrics() const;
    /// The first of those summaries with the metric: where its target is checked. Null if there is none.
    [[nodiscard]] const TableSpec* table_of_target(std::string_view metric) const;
};

[[nodiscard]] std::span<const FamilyKind> family_kinds();

/// Those of the kinds, once each.
[[nodiscard]] std::vector<const Domain*> domains();

}  // namespace spide::study
