#pragma once

#include <algorithm>
#include <cstddef>

// A symmetric matrix is stored packed: its lower triangle, row after row.

namespace spide {

[[nodiscard]] constexpr std::size_t packed_size(std::size_t n) {
    return n * (n + 1) / 2;
}

/// Where entry (a, b) stands.
[[nodiscard]] constexpr std::size_t packed(std::size_t a, std::size_t b) {
    return packed_size(std::max(a, b)) + std::min(a, b);
}

}  // namespace spide
