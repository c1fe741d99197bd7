#pragma once

#include <string_view>

namespace spide {

/// Whether a spreadsheet would run the text as a formula, once any apostrophes before it are dropped.
/// The writer adds one apostrophe to such text and the reader removes one.
[[nodiscard]] inline bool looks_like_formula(std::string_view text) {
    const std::size_t first = text.find_first_not_of("' \t\r\n");
    return first != std::string_view::npos &&
           std::string_view{"=+-@"}.find(text[first]) != std::string_view::npos;
}

}  // namespace spide
