#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

/// The number from 1, padded so that names sort as their numbers do.
[[nodiscard]] inline std::string numbered(char prefix, std::size_t index, std::size_t count) {
    return fmt::format("{}{:0{}}", prefix, index + 1, fmt::formatted_size("{}", count));
}

/// A to Z, then Z1, Z2, ..., which sort after them.
[[nodiscard]] inline std::vector<std::string> type_names(const CohortParameters& parameters) {
    constexpr std::size_t n_letters = 26;
    std::vector<std::string> names(type_count(parameters));
    for (std::size_t type = 0; type < names.size(); ++type) {
        names[type] = type < n_letters ? std::string{static_cast<char>('A' + type)}
                                       : numbered('Z', type - n_letters, names.size() - n_letters);
    }
    return names;
}

}  // namespace spide
