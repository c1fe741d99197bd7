#pragma once

#include <string>
#include <vector>

#include "spide/work/table.hpp"
#include "study/tables/rows.hpp"

namespace spide::study {

/// Gathers rows, and gives each key column the narrowest type that holds its values.
class TableBuilder {
public:
    TableBuilder(std::vector<std::string> key_names, std::vector<Column> value_columns);

    /// Adds rows that share their keys. The caller appends as many values to each value column.
    void add_rows(KeyValues keys, std::size_t n_rows);

    template <class T>
    [[nodiscard]] std::vector<T>& values(std::size_t column) {
        return std::get<std::vector<T>>(value_columns_[column].values);
    }

    [[nodiscard]] bool empty() const { return runs_.empty(); }
    [[nodiscard]] Table finish(std::string_view name) &&;

private:
    struct Run {
        KeyValues keys;
        std::size_t n_rows = 0;
    };

    [[nodiscard]] Column key_column(std::size_t key) const;

    std::vector<std::string> key_names_;
    std::vector<Run> runs_;
    std::vector<Column> value_columns_;
};

}  // namespace spide::study
