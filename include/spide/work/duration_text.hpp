#pragma once

#include <string>

namespace spide {

/// Such as "42 s", "3 min 20 s" or "2 h 05 min".
[[nodiscard]] std::string duration_text(double seconds);

/// Such as "42 s to 3 min 20 s", or one of them if they read alike.
[[nodiscard]] std::string duration_text(double least, double most);

}  // namespace spide
