#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spide/work/table.hpp"

namespace spide {

/// Reads a table's cells by the names of its columns. The table must outlive it.
class TableView {
public:
    /// A column's name, and its text in the rows that are wanted.
    using Filter = std::vector<std::pair<std::string_view, std::string>>;

    explicit TableView(const Table& table) : columns_(table.columns) {}
    /// The table of that name; it has no rows and no columns if there is none.
    TableView(std::span<const Table> tables, std::string_view name);

    [[nodiscard]] std::size_t n_rows() const;
    [[nodiscard]] bool has(std::string_view column) const;

    /// A number in the shortest form that reads back exactly. Empty if there is no such column.
    [[nodiscard]] std::string text(std::size_t row, std::string_view column) const;
    /// NaN if there is no such column of numbers.
    [[nodiscard]] double number(std::size_t row, std::string_view column) const;

    [[nodiscard]] std::vector<std::size_t> rows_where(const Filter& filter) const;

private:
    [[nodiscard]] const Column* find(std::string_view column) const;

    std::span<const Column> columns_;
};

}  // namespace spide
