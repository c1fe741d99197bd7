#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace spide::study {

using Names = std::vector<std::string_view>;

/// The place of `given` among `names`: the exact name, or else the first that differs only in letter case.
[[nodiscard]] std::optional<std::size_t> find_name(std::string_view given,
                                                   std::span<const std::string_view> names);

/// The same, but throws InputError with the nearest valid name. `what` is a noun, such as "method".
[[nodiscard]] std::size_t match_name(std::string_view given, std::span<const std::string_view> names,
                                     std::string_view what);

/// `names`, then those of `more` that are not among them yet.
[[nodiscard]] Names joined(Names names, const Names& more);

/// The `name` of each item.
template <class Items>
[[nodiscard]] Names names_of(const Items& items) {
    Names names;
    for (const auto& item : items) names.emplace_back(item.name);
    return names;
}

}  // namespace spide::study
