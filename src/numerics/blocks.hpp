#pragma once

#include <algorithm>
#include <cstddef>

#include "spide/numerics/parallel.hpp"

namespace spide {

/// For work on genes that is too light to hand out gene by gene.
inline constexpr std::size_t genes_per_block = 256;

[[nodiscard]] constexpr std::size_t blocks_for(std::size_t n, std::size_t block_size) {
    return (n + block_size - 1) / block_size;
}

/// As parallel_for, but calls `body(begin, end)` for each block of the `n` items. Only the last may be short.
template <class Body>
void for_blocks(std::size_t n, std::size_t block_size, const Body& body) {
    parallel_for(blocks_for(n, block_size),
                 [&](std::size_t i) { body(i * block_size, std::min((i + 1) * block_size, n)); });
}

}  // namespace spide
