#pragma once

#include <optional>

#include "io/text/csv_row.hpp"
#include "spide/io/line_reader.hpp"

namespace spide {

struct HeaderRow {
    CsvRow row;
    std::size_t line = 0;
};

/// The header among the first lines, split at commas, semicolons or tabs; nothing if they are all empty. It
/// is the first row that has all the names. Failing that, a title is told from it by being narrower than the
/// row below, and a row of data by having no name, or only such as recur in their column.
[[nodiscard]] std::optional<HeaderRow> find_header(LineReader& lines,
                                                   const std::vector<std::string_view>& names,
                                                   std::size_t max_title_rows);

}  // namespace spide
