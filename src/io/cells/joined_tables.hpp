#pragma once

#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "io/table/metadata_table.hpp"

namespace spide {

struct JoinedTable {
    static constexpr std::uint32_t no_row = LabelList::missing;

    MetadataTable table;
    std::vector<std::uint32_t> rows;  ///< For each record: into `table`, or `no_row`.
};

/// A column, addressed by record. One that stands for no column has the same empty label everywhere.
struct JoinedColumn {
    const JoinedTable* source = nullptr;
    const MetadataColumn* column = nullptr;

    explicit operator bool() const { return column != nullptr; }
    [[nodiscard]] std::size_t n_levels() const { return column ? column->labels.levels.size() : 1; }
    /// Empty for LabelList::missing.
    [[nodiscard]] std::string level(std::uint32_t code) const {
        return column ? std::string(column->labels.name(code)) : "";
    }
    [[nodiscard]] std::uint32_t code(std::size_t record) const {
        if (!column) return 0;
        const std::uint32_t row = source->rows[record];
        return row == JoinedTable::no_row ? LabelList::missing : column->labels.codes[row];
    }
    [[nodiscard]] double number(std::size_t record) const {
        const std::uint32_t row = source->rows[record];
        return row == JoinedTable::no_row ? NAN : column->numbers[row];
    }
    /// The record must have a row.
    [[nodiscard]] std::string row_name(std::size_t record) const {
        return source->table.row_name(source->rows[record]);
    }
    [[noreturn]] void fail(std::size_t record, std::string_view message) const {
        source->table.fail(source->rows[record], message);
    }
};

/// The cells of one input, among the records.
struct InputCells {
    std::string name;
    std::filesystem::path given;
    std::filesystem::path id_file;
    std::size_t begin = 0;
    std::size_t end = 0;
};

/// The tables, lined up. There is a record for each cell of each input's matrix, in their order, and then one
/// for each row of a table of cells that matches none.
struct JoinedTables {
    std::vector<InputCells> inputs;
    std::vector<std::string> ids;  ///< Of the cells of the matrices.
    std::size_t size = 0;
    JoinedTable of_inputs;             ///< One column, with a row for each input's name.
    std::deque<JoinedTable> of_cells;  ///< Those of --cells, and then the inputs' own.
    std::optional<JoinedTable> samples;
    std::string id_column;                 ///< By which the first of `of_cells` was joined.
    std::vector<bool> without_sample_row;  ///< For each record: whether it has a key that `samples` lacks.

    [[nodiscard]] std::size_t n_cells() const { return ids.size(); }
    [[nodiscard]] JoinedColumn input() const { return {&of_inputs, &of_inputs.table.columns.front()}; }
};

}  // namespace spide
