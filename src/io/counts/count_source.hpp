#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/counts/count_sink.hpp"
#include "io/counts/features.hpp"
#include "io/counts/input_files.hpp"
#include "io/table/metadata_table.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// A matrix of counts, opened but not yet read, with the names of its rows and columns.
struct CountSource {
    InputRead about;
    Features features;
    std::vector<std::string> cell_ids;
    std::filesystem::path cell_id_file;
    std::optional<MetadataTable> table;  ///< The input's own facts about cells.
    /// The column by which `table` is joined; empty if one of the usual. Without any, it has the matrix's
    /// order.
    std::optional<std::string> table_ids;
    std::function<void(CountSink&)> read;  ///< Streams the counts, once.
};

/// Whatever is wrong with the input is an InputError. Unless `alone`, --cells adds to a matrix folder's own
/// table, and does not replace it.
[[nodiscard]] CountSource open_counts(const InputFiles& files, const CohortReadOptions& options,
                                      bool alone = true);

/// Without a table.
[[nodiscard]] CountSource open_matrix_market(const InputFiles& files);

class Hdf5Node;
[[nodiscard]] CountSource open_h5ad(const Hdf5Node& root, const CohortReadOptions& options);
/// `genome` picks one of several matrices in the layout of Cell Ranger 2.
[[nodiscard]] CountSource open_tenx(const Hdf5Node& root, const std::string& genome);

[[nodiscard]] CountSource open_cosmx(const InputFiles& files, const CohortReadOptions& options);
[[nodiscard]] CountSource open_merscope(const InputFiles& files, const CohortReadOptions& options);
/// Whether the table has the columns that only Xenium writes.
[[nodiscard]] bool is_xenium_table(const std::filesystem::path& cells);
/// Gives a matrix Xenium's table of cells.
void add_xenium_table(const std::filesystem::path& cells, const CohortReadOptions& options,
                      CountSource& source);

}  // namespace spide
