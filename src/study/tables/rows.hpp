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

/// The records of a plan's jobs.
class Results {
public:
    Results(const Plan& plan, const Records& records);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    /// Null if the job is missing or failed.
    [[nodiscard]] const Record* record(std::size_t task, std::size_t replicate) const {
        const Record* found = record_or_failure(task, replicate);
        return found && !found->error ? found : nullptr;
    }
    [[nodiscard]] const Record* record_or_failure(std::size_t task, std::size_t replicate) const {
        return by_job_[plan_.job_index(task, replicate)];
    }
    /// The rows that a source gives to its table; none if it has no result.
    [[nodiscard]] std::vector<RowValues> rows(const TableLayout& layout, Source source) const {
        return rows_up_to(last_replicate_[source.study_case->task], layout, source);
    }
    /// The same, with a value for each of the scenario's replicates, even if it has no result.
    [[nodiscard]] std::vector<RowValues> all_rows(const TableLayout& layout, Source source) const {
        return rows_up_to(plan_.scenario.replicates, layout, source);
    }

private:
    [[nodiscard]] std::vector<RowValues> rows_up_to(std::size_t n_replicates, const TableLayout& layout,
                                                    Source source) const;

    const Plan& plan_;
    std::vector<const Record*> by_job_;
    std::vector<std::size_t> last_replicate_;  ///< Of each task; 0 if it has no result.
};

}  // namespace spide::study
