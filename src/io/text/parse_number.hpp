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

}  // namespace spide
