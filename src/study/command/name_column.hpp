#pragma once

#include <span>
#include <string>
#include <unordered_map>

#include "spide/io/csv.hpp"

namespace spide::study {

/// A column of a user's table that holds a cohort's genes or types. Letter case counts only where it tells
/// two of them apart.
class NameColumn {
public:
    /// `names` must not be empty.
    NameColumn(const CsvReader& csv, std::string_view column, std::span<const std::string> names);

    /// Of the current row's name in the list. Throws InputError if it has none.
    [[nodiscard]] std::uint32_t place() const;

private:
    const CsvReader& csv_;
    std::size_t column_;
    std::span<const std::string> names_;
    std::unordered_map<std::string, std::uint32_t> exact_;
    std::unordered_map<std::string, std::uint32_t> in_any_case_;
};

}  // namespace spide::study
