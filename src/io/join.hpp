#pragma once

#include "io/count_source.hpp"
#include "io/records.hpp"

namespace spide {

/// Reads the tables of cells and samples, and joins them to the matrix by id. Takes `source.obs`.
[[nodiscard]] Records join_tables(CountSource& source, const CohortReadOptions& options);

}  // namespace spide
