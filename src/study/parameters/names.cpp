#include "study/parameters/names.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide::study {
namespace {

constexpr std::size_t longest_compared = 100;
constexpr std::size_t most_names_listed = 60;

bool same_letter(char a, char b) {
    return std::tolower(static_cast<unsigned char>(a)) == std::tolower(static_cast<unsigned char>(b));
}

/// Levenshtein's, blind to letter case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j < row.size(); ++j) {
            const std::size_t replaced = diagonal + (same_letter(letter, b[j - 1]) ? 0 : 1);
            diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
        }
    }
    return row.back();
}

}  // namespace

std::optional<std::size_t> find_name(std::string_view given, std::span<const std::string_view> names) {
    auto found = std::ranges::find(names, given);
    if (found == names.end()) {
        found = std::ranges::find_if(
            names, [&](std::string_view name) { return std::ranges::equal(name, given, same_letter); });
    }
    if (found == names.end()) return std::nullopt;
    return static_cast<std::size_t>(found - names.begin());
}

std::size_t match_name(std::string_view given, std::span<const std::string_view> names,
                       std::string_view what) {
    if (const auto found = find_name(given, names)) return *found;
    std::string message = fmt::format("unknown {} {}.", what, excerpt(given));
    if (!names.empty()) {
        const std::string_view nearest = std::ranges::min(names, {}, [&](std::string_view name) {
            return edit_distance(given.substr(0, longest_compared), name);
        });
        message += fmt::format(" Did you mean \"{}\"?", nearest);
    }
    if (names.size() > 1 && names.size() <= most_names_listed) {
        message += fmt::format(" Choose from: {}.", fmt::join(names, ", "));
    }
    throw InputError(message);
}

Names joined(Names names, const Names& more) {
    for (const std::string_view name : more) {
        if (std::ranges::find(names, name) == names.end()) names.push_back(name);
    }
    return names;
}

}  // namespace spide::study
