#pragma once

#include <string>
#include <string_view>

namespace spide {

/// A user's text for a message: in quotes, escaped, and cut short if long.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace spide
