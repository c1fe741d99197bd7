#pragma once

#include "io/cells/joined_tables.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

struct IdMatch {
    std::string column;
    std::vector<std::uint32_t> rows;  ///< For each cell: into the table, or JoinedTable::no_row.
};

/// Finds the row of each cell in a table of the user's. The ids are the matrices', or those of the inputs'
/// own column of the same name. Throws InputError if they can be read in two ways that differ, are repeated,
/// or are plainly not the same on both sides.
[[nodiscard]] IdMatch match_ids(const MetadataTable& table, const CohortColumns& named,
                                const JoinedTables& records);

/// The same for the cells of one input, in its own table. `id_column` is empty for any of the usual.
[[nodiscard]] IdMatch match_own_ids(const MetadataTable& table, const std::string& id_column,
                                    const JoinedTables& records, const InputCells& input);

}  // namespace spide
