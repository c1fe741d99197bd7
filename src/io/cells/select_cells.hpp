#pragma once

#include "io/cells/joined_tables.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// Fills in all that the tables say: the cohort but for its counts and genes, the columns, the sections and
/// strata, and who was left out. Returns the records of the cohort's cells, which ascend.
[[nodiscard]] std::vector<std::uint32_t> select_cells(const JoinedTables& records,
                                                      const CohortReadOptions& options, CohortInput& input);

}  // namespace spide
