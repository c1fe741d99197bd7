#pragma once

#include "io/cells/joined_tables.hpp"
#include "io/counts/count_source.hpp"

namespace spide {

/// Reads the tables of cells and samples, and joins them to the matrix by id. Takes `source.obs`.
[[nodiscard]] JoinedTables join_tables(CountSource& source, const CohortReadOptions& options);

}  // namespace spide
