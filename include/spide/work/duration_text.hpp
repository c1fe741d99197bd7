#pragma once

#include <string>

namespace spide {

/// Such as "42 s", "3 min 20 s" or "2 h 05 min".
[[nodiscard]] std::string duration_text(double seconds);

}  // namespace spide
