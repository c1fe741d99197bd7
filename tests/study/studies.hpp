#pragma once

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "spide/study/study.hpp"
#include "spide/study/table_view.hpp"

namespace spide::test {

/// A scenario with these members, whose jobs take milliseconds.
inline std::string small_scenario(const std::string& members) {
    return R"({"data": {"S": 6, "n_per": 120, "n_genes": 96, "n_markers": 12, "n_housekeeping": 30,
                        "n_planted": 6, "n_flat": 4}, )" +
           members + "}";
}

inline Study study_of(const std::string& text, const Selection& selection = {}) {
    return {text, "test.json", selection};
}

inline std::set<JobId> job_ids(const Study& study) {
    std::set<JobId> ids;
    for (const Job& job : study.jobs()) ids.insert(job.id);
    return ids;
}

/// The value in the one row that passes the filter.
inline double cell(const std::vector<Table>& tables, std::string_view name, const TableView::Filter& filter,
                   std::string_view column) {
    const TableView table(tables, name);
    const std::vector<std::size_t> rows = table.rows_where(filter);
    EXPECT_EQ(rows.size(), 1U) << name;
    EXPECT_TRUE(table.has(column)) << column;
    return table.number(rows.at(0), column);
}

}  // namespace spide::test
