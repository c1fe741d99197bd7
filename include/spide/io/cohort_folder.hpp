#pragma once

#include <filesystem>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/data/truth.hpp"

namespace spide {

/// Creates the folder if need be and writes a cohort (docs/simulate.md), replacing cohort_folder_files().
void write_cohort_folder(const std::filesystem::path& folder, const Cohort& cohort);

/// Writes true_effects() at the truth's own bandwidth as a CSV (docs/tissue.md): a row for each gene at
/// Truth::pair, and then one for each other triplet with an effect.
void write_truth(const std::filesystem::path& path, const Cohort& cohort, const Truth& truth);

/// The files that write_cohort_folder writes.
[[nodiscard]] std::vector<std::filesystem::path> cohort_folder_files(const std::filesystem::path& folder);

}  // namespace spide
