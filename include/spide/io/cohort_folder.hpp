#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/data/truth.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// Reads matrix.mtx.gz, features.tsv, barcodes.tsv and cells.csv, each gzipped or not (docs/cohorts.md).
/// Cells keep the matrix's order, and samples that of their first cell. Never reads truth.csv.
/// Throws InputError, with the file and the line, unless the result is a valid Cohort.
[[nodiscard]] Cohort read_cohort_folder(const std::filesystem::path& folder,
                                        const CohortReadOptions& options = {});

/// Creates the folder if need be and writes a cohort with its truth, replacing cohort_folder_files().
void write_cohort_folder(const std::filesystem::path& folder, const Cohort& cohort, const Truth& truth);

/// The files that write_cohort_folder writes.
[[nodiscard]] std::vector<std::filesystem::path> cohort_folder_files(const std::filesystem::path& folder);

}  // namespace spide
