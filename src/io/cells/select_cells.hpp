#pragma once

#include "io/cells/joined_tables.hpp"
#include "io/counts/count_sink.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// Fills in all that the tables say: the cohort but for its counts and genes, the columns, the sections and
/// strata, and who was left out. Returns which cells of the matrix are kept.
[[nodiscard]] Subset select_cells(const JoinedTables& records, const CohortReadOptions& options,
                                  CohortInput& input);

}  // namespace spide
