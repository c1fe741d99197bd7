#pragma once

#include <span>

#include "io/cells/joined_tables.hpp"
#include "io/counts/count_source.hpp"

namespace spide {

/// The tables that the options name. They are read before any matrix, so that their faults show at once.
struct UserTables {
    std::vector<MetadataTable> cells;
    std::optional<MetadataTable> samples;
};

[[nodiscard]] UserTables read_user_tables(const CohortReadOptions& options);

/// Joins all tables to the matrices by id. Takes the sources' own tables and ids.
[[nodiscard]] JoinedTables join_tables(std::span<CountSource> sources, std::span<const InputFiles> files,
                                       UserTables tables, const CohortColumns& named);

}  // namespace spide
