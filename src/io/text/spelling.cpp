#include "io/text/spelling.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <memory>

#include "io/text/parse_number.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// In Unicode's form NFC, after the further mappings of `options`. Unchanged if it is ASCII or not UTF-8.
std::string composed(std::string_view text, int options = 0) {
    if (std::ranges::all_of(text, [](unsigned char c) { return c < 0x80; })) return std::string(text);
    utf8proc_uint8_t* bytes = nullptr;
    const auto size =
        utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &bytes,
                     static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
    const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(bytes, std::free);
    return size < 0 ? std::string(text) : std::string(bytes, bytes + size);
}

}  // namespace

std::string_view trimmed(std::string_view text) {
    constexpr std::string_view no_break_space = "\u00A0";
    for (std::size_t before = 0; before != text.size();) {
        before = text.size();
        if (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
        if (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
        if (text.starts_with(no_break_space)) text.remove_prefix(no_break_space.size());
        if (text.ends_with(no_break_space)) text.remove_suffix(no_break_space.size());
    }
    return text;
}

std::string lower_case(std::string_view text) {
    std::string lower(text);
    std::ranges::transform(lower, lower.begin(), [](unsigned char c) { return std::tolower(c); });
    return lower;
}

std::string folded(std::string_view name) {
    std::string result = lower_case(name);
    std::erase_if(result, [](char c) { return c == ' ' || c == '_' || c == '.' || c == '-'; });
    return result;
}

bool is_missing(std::string_view text) {
    static constexpr std::array<std::string_view, 6> spellings{"NA", "N/A", "#N/A", "<NA>", "NaN", "NULL"};
    return text.empty() || std::ranges::any_of(spellings, [&](std::string_view word) {
               return word.size() == text.size() && strncasecmp(word.data(), text.data(), word.size()) == 0;
           });
}

std::string plain_label(std::string_view text) {
    text = trimmed(text);
    // Three zeros after the point could be a thousand, and 1e5 without a sign could be a well's name.
    if (text.ends_with(".0") || text.ends_with(".00") || text.find('+') != std::string_view::npos) {
        const auto value = parse_number<double>(text);
        if (value && std::abs(*value) < 1e15 && *value == std::trunc(*value))
            return std::to_string(static_cast<std::int64_t>(*value));
    }
    return composed(text);
}

std::string likeness(std::string_view label) {
    std::string key = lower_case(composed(label, UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE));
    key.erase(key.find_last_not_of(". \n") + 1);
    return key;
}

std::string listed(const std::vector<std::string>& names, std::size_t most) {
    std::vector<std::string> shown;
    for (std::size_t i = 0; i < std::min(names.size(), most); ++i) shown.push_back(excerpt(names[i]));
    if (names.size() > most) shown.push_back(fmt::format("and {} more", names.size() - most));
    return names.empty() ? "none" : fmt::to_string(fmt::join(shown, ", "));
}

}  // namespace spide
