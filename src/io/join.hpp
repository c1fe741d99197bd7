#pragma once

#include "io/count_source.hpp"
#include "io/joined_tables.hpp"

namespace spide {

/// Reads the tables of cells and samples, and joins them to the matrix by id. Takes `source.obs`.
[[nodiscard]] JoinedTables join_tables(CountSource& source, const CohortReadOptions& options);

}  // namespace spide
