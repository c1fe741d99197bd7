#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace spide {

/// Nothing unless all of the text is a number that the type can hold, as std::from_chars reads one.
template <class Number>
[[nodiscard]] std::optional<Number> parse_number(std::string_view text) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc{} || end != text.data() + text.size()) return std::nullopt;
    return number;
}

/// Whether the mark at `at` could group thousands, as in 12,345.
[[nodiscard]] inline bool may_group_thousands(std::string_view number, std::size_t at) {
    const std::size_t first = number.find_first_not_of("+-");
    return at > first && at - first <= 3 && number[first] != '0' && number.size() == at + 4 &&
           number.find_first_of("eE") == std::string_view::npos;
}

}  // namespace spide
