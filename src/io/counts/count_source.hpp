#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "io/counts/count_sink.hpp"
#include "io/counts/features.hpp"
#include "io/table/metadata_table.hpp"
#include "spide/io/cohort_input.hpp"

namespace spide {

/// A matrix of counts, opened but not yet read, with the names of its rows and columns.
struct CountSource {
    CohortFormat format = CohortFormat::matrix_folder;
    std::string matrix;  ///< As CohortInput::matrix.
    Features features;
    std::vector<std::string> cell_ids;
    std::filesystem::path cell_id_file;
    std::optional<MetadataTable> obs;      ///< The file's own facts about cells, in the matrix's order.
    std::filesystem::path default_cells;   ///< What stands in for --cells, if anything.
    std::function<void(CountSink&)> read;  ///< Streams the counts.
};

/// Tells the format from the content. Whatever is wrong with the input is an InputError.
[[nodiscard]] CountSource open_counts(const std::filesystem::path& path, const CohortReadOptions& options);

/// Each is empty where the folder has no such file.
struct MatrixFolderFiles {
    std::filesystem::path matrix;
    std::filesystem::path features;
    std::filesystem::path barcodes;
    std::filesystem::path cells;
};

[[nodiscard]] MatrixFolderFiles find_matrix_files(const std::filesystem::path& folder);
[[nodiscard]] CountSource open_matrix_folder(const std::filesystem::path& folder);

class Hdf5Node;
[[nodiscard]] CountSource open_h5ad(const Hdf5Node& root, const CohortReadOptions& options);
/// `genome` picks one of several matrices in the layout of Cell Ranger 2.
[[nodiscard]] CountSource open_tenx(const Hdf5Node& root, const std::string& genome);

}  // namespace spide
