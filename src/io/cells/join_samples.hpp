#pragma once

#include "io/cells/joined_tables.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// Gives each record its row in the table of samples: by its input, by a column that the cells share with the
/// table, or by both, as for the patients or the fields of view of each slide.
void join_samples(MetadataTable table, const CohortColumns& named, JoinedTables& records);

}  // namespace spide
