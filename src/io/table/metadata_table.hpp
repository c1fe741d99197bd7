#pragma once

#include <exception>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/text/label_list.hpp"
#include "io/text/spelling.hpp"

namespace spide {

inline constexpr std::size_t max_genes = 1'000'000;
inline constexpr std::size_t max_cells = 100'000'000;

/// The folded names of the columns to read. Tables of cells can be wide, and few columns matter.
struct WantedColumns {
    std::set<std::string> labels;
    std::set<std::string> numbers;
};

/// Whether a column changes its value so seldom that it could name sections whose files were stacked.
[[nodiscard]] constexpr bool comes_in_blocks(std::size_t n_changes, std::size_t n_rows) {
    return n_changes <= 100 + n_rows / 100;
}

/// A column that was not wanted has only its name, and its labels if they come in blocks.
struct MetadataColumn {
    std::string name;
    LabelList labels = {};
    std::vector<double> numbers = {};  ///< NaN where missing.
    /// Why it could not be read, which matters only if it is chosen.
    std::exception_ptr fault = nullptr;
    /// Of stacked tables, one that lacks it. Likewise.
    std::filesystem::path absent_from = {};
};

/// Facts about cells or samples, from a text file or an .h5ad.
struct MetadataTable {
    /// What a first column without a name is called, as in an .h5ad.
    static constexpr std::string_view index_name = "_index";

    std::filesystem::path path;
    std::vector<MetadataColumn> columns = {};
    std::size_t n_rows = 0;
    std::vector<std::size_t> lines = {};  ///< Where each row stands in a text file; 0 or none in another.
    bool ends_in_mid_line = false;
    /// Of stacked tables, the first row of each, and its file. `path` is that of the first.
    std::map<std::size_t, std::filesystem::path> parts = {};

    /// "line 7" in a text file, and otherwise "row 6"; of stacked tables, with the file.
    [[nodiscard]] std::string row_name(std::size_t row) const;
    /// Throws InputError("PATH, line 7: message").
    [[noreturn]] void fail(std::size_t row, std::string_view message) const;
    /// The columns called so: those spelled exactly or, failing that, those whose folded name is the same.
    [[nodiscard]] std::vector<const MetadataColumn*> find(std::string_view name) const;
    [[nodiscard]] std::vector<std::string> names() const;
    /// For a message: `cells.csv has the columns "a", "b"`.
    [[nodiscard]] std::string describe_columns() const;
};

/// Reads CSV or TSV. The first column is always read as labels, since it may be the key. So is an `X` after
/// it, which is what R makes of a key that had no heading.
[[nodiscard]] MetadataTable read_table(const std::filesystem::path& path, const WantedColumns& wanted);

/// The rows of each in turn, with the columns of all.
[[nodiscard]] MetadataTable stack_tables(std::vector<MetadataTable> tables);

}  // namespace spide
