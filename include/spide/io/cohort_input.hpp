#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/data/conditions.hpp"

namespace spide {

/// The column that holds each fact about a cell, in the table of cells or in that of samples.
struct CohortColumns {
    std::string cell_id = {};
    std::string sample = {};  ///< The patient: samples are the replicates.
    std::string section = {};
    std::string condition = {};
    std::string cell_type = {};
    std::string x = {};
    std::string y = {};
    std::string stratum = {};

    friend bool operator==(const CohortColumns&, const CohortColumns&) = default;
};

/// Whatever is empty takes the default of docs/own-data.md.
struct CohortReadOptions {
    /// The condition to compare with. Of two, by default the lower number or the name that sorts first.
    std::string reference_condition = {};
    /// Needed where there are more than two conditions. Samples of the others are left out.
    std::string tested_condition = {};
    std::vector<std::filesystem::path> cells = {};  ///< Tables with a row for each cell.
    std::filesystem::path samples = {};             ///< A table with a row for each sample.
    std::string layer = {};                         ///< Of an .h5ad: "X", "raw" or the name of a layer.
    std::string obsm = {};                          ///< Of an .h5ad: the entry that holds the coordinates.
    CohortColumns columns = {};
    bool gene_ids = false;  ///< Whether to call genes by their ids where they also have names.
    /// The conditions to use, with the reference first. Samples of the others are left out.
    std::vector<std::string> levels = {};
    bool trend = false;                        ///< Whether the condition is a number, or `levels` are stages.
    std::vector<std::string> covariates = {};  ///< The columns that become Cohort::sample_columns.
    /// If not, and no other option speaks of conditions, none is read, and every sample has the reference
    /// one.
    bool has_conditions = true;
    /// If not, as for a template, all cells are of one sample unless a column says otherwise.
    bool has_samples = true;
    double pixel_size = 0;  ///< Of CosMx flat files, in micrometres. With 0, the files must tell it.

    friend bool operator==(const CohortReadOptions&, const CohortReadOptions&) = default;
};

/// One of CohortReadOptions as users name it: on the command line, and under `read` in a scenario.
struct ReadOption {
    enum class Type : std::uint8_t { name, file, flag };

    std::string_view name;
    Type type;
    std::string_view help;
    /// A flag is set by any text.
    void (*set)(CohortReadOptions&, const std::string&);
    bool repeats = false;  ///< Whether a command line may have it more than once.
};

[[nodiscard]] std::span<const ReadOption> read_options();

enum class CohortFormat : std::uint8_t { matrix_folder, h5ad, tenx_h5, xenium, cosmx, merscope };

/// What was read of one of a cohort's files or folders.
struct InputRead {
    std::string name;  ///< The name by which tables refer to the input.
    CohortFormat format = CohortFormat::matrix_folder;
    std::string matrix = {};  ///< Where the counts were: "matrix.mtx.gz", "X", "layers/counts".
    double pixel_size = 0;    ///< In micrometres, where coordinates were converted.
};

/// Features that are not gene expression, such as control probes or antibodies.
struct DroppedFeatures {
    std::string type;  ///< Empty for control probes that were known by their names.
    std::vector<std::string> names;
};

/// A column with a usual name that gave way to another.
struct UnusedColumn {
    std::string name;
    std::string file;
    std::string option;  ///< The one that names such a column.
};

/// Where several apply to a cell, the first counts.
enum class LeftOutReason : std::uint8_t {
    not_in_matrix,
    not_in_cell_table,
    not_in_sample_table,
    no_sample,
    no_condition,
    other_condition,  ///< None of those that are compared.
    no_stratum,
    no_section,
    no_type,
    no_coordinates,
};

/// The cells of one sample that were left out for one reason.
struct LeftOutCells {
    LeftOutReason reason = LeftOutReason::not_in_matrix;
    std::string sample;     ///< Empty if unknown.
    std::string condition;  ///< Empty if unknown.
    std::size_t n_cells = 0;
    bool sample_lost = false;  ///< Whether the cohort has no cell of this sample.

    friend bool operator==(const LeftOutCells&, const LeftOutCells&) = default;
};

/// A cohort, and what reading it involved.
struct CohortInput {
    Cohort cohort;
    std::vector<InputRead> inputs;
    CohortColumns columns;  ///< Those that were read; empty where none was.
    std::vector<UnusedColumn> unused_columns;
    std::vector<DroppedFeatures> dropped_features;
    std::vector<std::string> unshared_genes;  ///< Those that some of the inputs lack.
    std::size_t n_renamed_genes = 0;          ///< Genes that shared a name, and were told apart.
    std::vector<LeftOutCells> left_out;       ///< By reason, then by the sample's name.
    /// For each sample, the name of each Cell::section. Without a column of sections, one empty name.
    std::vector<std::vector<std::string>> sections;
    /// The name of each Sample::stratum. Without a column of strata, one empty name.
    std::vector<std::string> strata;
    /// The conditions in their order, from the reference on. Without a column of them, one empty name.
    std::vector<std::string> conditions;
};

/// When a cohort's counts go to a CountShelf, and where.
struct Shelving {
    /// Names a new file. It is called only if one is needed. Without it, all counts stay in memory.
    std::function<std::filesystem::path()> new_file = {};
    /// Of genes × cells. A smaller matrix costs nothing to hold, and then needs no scratch file.
    std::size_t least_entries = std::size_t{1} << 25U;
};

/// Reads .h5ad files, 10x files, matrix folders and vendors' folders as one cohort (docs/own-data.md). Cells
/// keep the order of the inputs and of their matrices. Samples, sections and strata are numbered in the order
/// of their first cell, so neither the format nor the order of a table's rows changes the cohort. Throws
/// InputError, with the file, the place and the remedy, unless the result is a valid Cohort. But where a
/// damaged file makes HDF5 crash or loop, it ends the process with exit code 2.
[[nodiscard]] CohortInput read_cohort(std::span<const std::filesystem::path> paths,
                                      const CohortReadOptions& options = {}, const Shelving& shelving = {});
[[nodiscard]] CohortInput read_cohort(const std::filesystem::path& path,
                                      const CohortReadOptions& options = {});

/// The files that read_cohort may read with the same arguments. It opens none of them.
[[nodiscard]] std::vector<std::filesystem::path> cohort_input_files(
    std::span<const std::filesystem::path> paths, const CohortReadOptions& options);
[[nodiscard]] std::vector<std::filesystem::path> cohort_input_files(const std::filesystem::path& path,
                                                                    const CohortReadOptions& options);

/// Such as "a matrix folder".
[[nodiscard]] std::string_view name_of(CohortFormat format);
/// A phrase such as "no cell type".
[[nodiscard]] std::string_view name_of(LeftOutReason reason);

/// Where a fifth or more of the cells were left out, a sentence that says so. It comes first in any summary.
[[nodiscard]] std::optional<std::string> heavy_loss(const CohortInput& input);

/// What was read, dropped and left out, one sentence to a line. They hold users' text, unescaped.
[[nodiscard]] std::vector<std::string> describe(const CohortInput& input);
/// The part about CohortInput::left_out.
[[nodiscard]] std::vector<std::string> describe(const std::vector<LeftOutCells>& left_out);

}  // namespace spide
