#pragma once

#include <vector>

#include "study/precision/stopping_rule.hpp"
#include "study/tables/rows.hpp"

namespace spide::study {

/// The records of a plan's jobs, and how many of them each design point takes.
class Results {
public:
    Results(const Plan& plan, const Records& records);

    [[nodiscard]] const Plan& plan() const { return plan_; }
    /// That of the case's design point. Later replicates are in none of its rows, even if they have run.
    [[nodiscard]] Stop stop(const Case& each) const {
        return stops_[static_cast<std::size_t>(&each - plan_.cases.data())];
    }
    /// Null if the job is missing or failed.
    [[nodiscard]] const Record* record(std::size_t task, std::size_t replicate) const {
        return if_succeeded(record_or_failure(task, replicate));
    }
    [[nodiscard]] const Record* record_or_failure(std::size_t task, std::size_t replicate) const {
        return by_job_[plan_.job_index(task, replicate)];
    }
    /// The rows that a source gives to its table; none if it has no result.
    [[nodiscard]] std::vector<RowValues> rows(const TableLayout& layout, Source source) const;
    /// The same, with a value for each of its design point's replicates, even if it has no result.
    [[nodiscard]] std::vector<RowValues> all_rows(const TableLayout& layout, Source source) const {
        return rows_up_to(stop(*source.study_case).replicates, layout, source);
    }

private:
    [[nodiscard]] std::vector<RowValues> rows_up_to(std::size_t n_replicates, const TableLayout& layout,
                                                    Source source) const;

    const Plan& plan_;
    std::vector<const Record*> by_job_;
    std::vector<Stop> stops_;  ///< For each case.
};

}  // namespace spide::study
