#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spide {

/// Without the spaces, tabs and no-break spaces at either end.
[[nodiscard]] std::string_view trimmed(std::string_view text);
[[nodiscard]] std::string lower_case(std::string_view text);
/// What counts in a column's name: neither letter case, nor spaces, nor `_.-`.
[[nodiscard]] std::string folded(std::string_view name);
/// Whether the text is empty, NA, N/A, #N/A, <NA>, NaN or NULL, in any letter case.
[[nodiscard]] bool is_missing(std::string_view text);

/// Trimmed, and with whole numbers spelled plainly: pandas writes 6 as 6.0 in a column that has a gap, and R
/// writes 100000 as 1e+05. Leading zeros stay. An accent is joined to its letter, which macOS may keep apart.
[[nodiscard]] std::string plain_label(std::string_view text);

/// The same for labels that differ only in letter case, in the form of a character (wide, raised, invisible)
/// or by a full stop or a line break at the end. Two such are more likely one that was mistyped.
[[nodiscard]] std::string likeness(std::string_view label);

/// "a", "b", "c" for a message, cut short if there are many.
[[nodiscard]] std::string listed(const std::vector<std::string>& names, std::size_t most = 60);

}  // namespace spide
