#pragma once

#include <filesystem>
#include <span>

#include "spide/analysis/analysis.hpp"

namespace spide {

/// Writes triplets.csv (docs/fit.md): a row for each test of each table. `fdr` is the level of the
/// `called` column.
void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort,
                         std::span<const TestedTable> tables, double fdr);

/// Writes calls.csv: the called rows of that, by q and then by p.
void write_call_table(const std::filesystem::path& path, const Cohort& cohort,
                      std::span<const TestedTable> tables, double fdr);

}  // namespace spide
