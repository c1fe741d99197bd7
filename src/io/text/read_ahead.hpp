#pragma once

#include <array>
#include <utility>

#include "spide/numerics/parallel.hpp"

namespace spide {

/// Calls `use(block)` on each block in turn, while on another thread `read(block)` fills the next, until it
/// returns false. Of two faults, that in the earlier block is thrown.
template <class Block, class Read, class Use>
void read_ahead(const Read& read, const Use& use) {
    std::array<Block, 2> blocks;
    Block* current = &blocks[0];
    Block* next = &blocks[1];
    bool more = read(*current);
    while (more) {
        parallel_for(2, [&](std::size_t task) {
            if (task == 0) use(*current);
            if (task == 1) more = read(*next);
        });
        std::swap(current, next);
    }
}

}  // namespace spide
