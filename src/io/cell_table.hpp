#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/io/cohort_folder.hpp"

namespace spide {

/// The first column of features.tsv or barcodes.tsv.
struct IdList {
    std::filesystem::path path;
    std::vector<std::string> ids;    ///< All different.
    std::vector<std::size_t> lines;  ///< Where each stands in the file.
};

/// Reads cells.csv: all of a Cohort but its counts and genes, with cells in the order of `barcodes`.
[[nodiscard]] Cohort read_cell_table(const std::filesystem::path& path, const IdList& barcodes,
                                     const CohortReadOptions& options);

}  // namespace spide
