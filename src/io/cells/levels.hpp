#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/cells/joined_tables.hpp"

namespace spide {

/// Some of the records of JoinedTables.
using Records = std::span<const std::uint32_t>;

/// Throws InputError("PATH: the column NAME message").
[[noreturn]] void fail_column(JoinedColumn field, std::string_view message);

/// The levels that the cells have, by name and letter case aside, as R orders a factor's. Throws InputError
/// if two look alike.
std::vector<std::uint32_t> levels_in_use(JoinedColumn field, Records cells);

[[nodiscard]] std::vector<std::string> level_names(JoinedColumn field, std::span<const std::uint32_t> codes);

/// The value of each of the levels, with a decimal point or comma; NaN for one that is no finite number.
[[nodiscard]] std::vector<double> level_numbers(JoinedColumn field, std::span<const std::uint32_t> codes);

/// For each level of `sample`, its level of `fact`. A cell that lacks it takes that of its sample. Throws
/// InputError, which ends with `remedy`, if a sample has two.
[[nodiscard]] std::vector<std::uint32_t> per_sample(JoinedColumn sample, JoinedColumn fact, Records cells,
                                                    std::string_view remedy);

}  // namespace spide
