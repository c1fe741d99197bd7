#pragma once

#include <optional>
#include <span>
#include <vector>

#include "io/cells/joined_tables.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// Whether the column has no name of its own and only numbers the rows. To join by it would be to join by
/// order.
[[nodiscard]] bool is_row_index(const MetadataColumn& column);

/// Those of a table's `n_rows` that are not among `rows`, which may hold JoinedTable::no_row.
[[nodiscard]] std::vector<std::uint32_t> spare_rows(std::span<const std::uint32_t> rows, std::size_t n_rows);

/// The column that says to which input each row of a table belongs.
struct InputColumn {
    const MetadataColumn* column = nullptr;
    std::vector<std::uint32_t> inputs;  ///< For each row: into JoinedTables::inputs, or JoinedTable::no_row.
};

/// The column of sections, of samples or with a name such as `folder`, or else the first, if it holds the
/// inputs' names. One that the cells' own tables have is theirs, and means what it does there. Throws
/// InputError if two differ, or if an input has no row while a row has no input.
[[nodiscard]] std::optional<InputColumn> find_input_column(const MetadataTable& table,
                                                           const CohortColumns& named,
                                                           const JoinedTables& records);

/// The first few, for a message.
[[nodiscard]] std::string list_inputs(const JoinedTables& records);

}  // namespace spide
