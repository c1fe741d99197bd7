#pragma once

#include <filesystem>
#include <span>

#include "spide/data/cohort.hpp"
#include "spide/model/testing.hpp"

namespace spide {

/// Writes triplets.csv (docs/cohorts.md): a row for each of `tests`, which are those of `fit`, and then
/// for each of its pooled tests. `fdr` is the level of the `called` column.
void write_triplet_table(const std::filesystem::path& path, const Cohort& cohort, const Fit& fit,
                         std::span<const TripletTest> tests, double fdr);

}  // namespace spide
