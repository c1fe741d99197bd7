#pragma once

#include <string>
#include <vector>

#include "io/hdf5/node.hpp"
#include "io/table/metadata_table.hpp"

namespace spide {

/// The names of a data frame's columns, without its index.
[[nodiscard]] std::vector<std::string> column_names(const Hdf5Node& frame);

/// The names of a data frame's rows, of which there may be `limit`. A missing one is empty.
[[nodiscard]] std::vector<std::string> read_index(const Hdf5Node& frame, std::size_t limit);

/// A column in any of AnnData's encodings since 0.7: text, numbers or bools; plain, nullable or categorical.
[[nodiscard]] LabelList read_labels(const Hdf5Node& frame, const std::string& name, std::size_t n_rows);
/// The same for a column that comes in blocks, and empty for any other.
[[nodiscard]] LabelList read_blocks(const Hdf5Node& frame, const std::string& name, std::size_t n_rows);
/// NaN where missing.
[[nodiscard]] std::vector<double> read_numbers(const Hdf5Node& frame, const std::string& name,
                                               std::size_t n_rows);

}  // namespace spide
