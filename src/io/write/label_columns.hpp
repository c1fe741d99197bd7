#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// A column of labels in a written cohort.
struct CellLabels {
    std::string name;
    std::vector<std::string> levels;
    std::vector<std::uint32_t> codes;  ///< For each cell, into `levels`.
};

/// sample_id, condition and cell_type; then section and stratum, if the cohort has more than one; then the
/// samples' own columns of labels.
[[nodiscard]] std::vector<CellLabels> cell_labels(const Cohort& cohort);

/// A column of numbers in a written cohort.
struct CellValues {
    std::string name;
    std::vector<double> values;  ///< For each cell.
};

/// The samples' own columns of numbers.
[[nodiscard]] std::vector<CellValues> cell_values(const Cohort& cohort);

/// c00001, c00002 and so on, all of one length.
[[nodiscard]] std::vector<std::string> numbered_cell_ids(std::size_t n_cells);

}  // namespace spide
