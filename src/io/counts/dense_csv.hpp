#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "io/counts/count_sink.hpp"
#include "spide/io/csv.hpp"

namespace spide {

/// The counts of a CSV with a row for each cell and a column for each feature, in four bytes for each that is
/// not 0. The ids come with the rows, so the counts must wait here until it is known which cells are kept.
class DenseCsvCounts {
public:
    /// Gets a row's fields in the columns of labels, and returns whether the row is a cell.
    using OnRow = std::function<bool(std::span<const std::string_view>)>;

    /// Reads all rows below the header. `label_columns` ascend, and all others hold counts. One thread
    /// inflates while another parses.
    DenseCsvCounts(CsvReader& csv, std::span<const std::size_t> label_columns, const OnRow& on_row);

    /// Features and cells are numbered without the labels and the rows that are no cells.
    void add_to(CountSink& sink) const;

private:
    class Parser;

    /// An entry has the feature above 12 bits of count. If those are 0, the next entry is the count.
    static constexpr unsigned count_bits = 12;
    /// Some cells. One vector for all would be copied as it grew.
    struct Run {
        std::vector<std::uint32_t> entries;
        std::vector<std::uint32_t> ends;  ///< Of each cell's entries.
    };

    std::vector<Run> runs_;
};

}  // namespace spide
