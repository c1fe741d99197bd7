#pragma once

#include <cstddef>
#include <type_traits>

namespace spide {

template <std::size_t Size>
using Constant = std::integral_constant<std::size_t, Size>;

/// Calls `visit(first, size)` for groups of up to `Largest` that cover `n` items, with the size as a
/// constant, so that a kernel can keep one value for each item of a group in a register.
template <std::size_t Largest, class Visit>
[[gnu::always_inline]] inline void for_each_group(std::size_t n, const Visit& visit, std::size_t first = 0) {
    for (; first + Largest <= n; first += Largest) visit(first, Constant<Largest>{});
    if constexpr (Largest > 1) for_each_group<Largest - 1>(n, visit, first);
}

}  // namespace spide
