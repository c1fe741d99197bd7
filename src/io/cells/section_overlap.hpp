#pragma once

#include <span>

#include "io/cells/column_choice.hpp"

namespace spide {

/// Throws InputError if a column splits a section into parts that lie on top of each other: they then have
/// coordinates of their own, and cells of different parts are no neighbours. Any annotation of cells overlaps
/// in that way, so the column must have a name such as `fov`, or else its parts must follow each other in the
/// matrix, as stacked files do. `records` holds the record of each of the cohort's cells.
/// The more that the user has `named`, the fewer columns are looked at, but `fov` always is.
void refuse_overlapping_parts(const ColumnChoice& choice, const CohortColumns& named, const Cohort& cohort,
                              std::span<const std::uint32_t> records);

/// Throws InputError if two cells of a section have one id, as where files were stacked and nothing labels
/// them.
void refuse_repeated_ids(const JoinedTables& tables, const Cohort& cohort,
                         std::span<const std::uint32_t> records);

}  // namespace spide
