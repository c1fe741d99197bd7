#pragma once

#include <array>

#include "spide/numerics/parallel.hpp"

namespace spide {

/// Calls `use(block)` on each block in turn, while on another thread `read(block)` fills the next, until it
/// returns false. Of two faults, that in the earlier block is thrown.
template <class Block, class Read, class Use>
void read_ahead(const Read& read, const Use& use) {
    std::array<Block, 2> blocks;
    bool more = read(blocks[0]);
    for (std::size_t current = 0; more; current = 1 - current) {
        parallel_for(2, [&](std::size_t task) {
            if (task == 0) use(blocks[current]);
            if (task == 1) more = read(blocks[1 - current]);
        });
    }
}

}  // namespace spide
