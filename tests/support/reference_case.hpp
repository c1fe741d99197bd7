#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide::test {

inline constexpr std::string_view reference_case_folder = "tests/data/spide-case";

/// The reference case's cohort, read once.
[[nodiscard]] const Cohort& reference_cohort();

/// A whole CSV file, by column name.
class CsvTable {
public:
    explicit CsvTable(const std::filesystem::path& path);

    [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
    [[nodiscard]] std::size_t n_rows() const { return columns_.front().size(); }
    [[nodiscard]] const std::vector<std::string>& text(std::string_view column) const;
    /// NaN for NA.
    [[nodiscard]] std::vector<double> numbers(std::string_view column) const;

private:
    std::vector<std::string> header_;
    std::vector<std::vector<std::string>> columns_;
};

/// One of the reference case's tables, such as "intercept_t".
[[nodiscard]] CsvTable reference_table(std::string_view name);

/// The name that the tables give a triplet's column: "CellTypeA:conditionResponder:B".
[[nodiscard]] std::string reference_column(TypePair pair);

}  // namespace spide::test
