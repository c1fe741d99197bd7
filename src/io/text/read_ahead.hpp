#pragma once

#include <array>
#include <future>
#include <utility>

#include "spide/numerics/parallel.hpp"

namespace spide {

/// Calls `use(block)` on each block in turn, on another thread, while `read(block)` fills the next, until it
/// returns false. Of two faults, that in the earlier block is thrown. The thread is not OpenMP's, which would
/// spin at each of the thousands of barriers: on a busy machine that took ten times the work itself.
template <class Block, class Read, class Use>
void read_ahead(const Read& read, const Use& use) {
    std::array<Block, 2> blocks;
    Block* current = &blocks[0];
    Block* next = &blocks[1];
    bool more = read(*current);
    while (more) {
        auto used = std::async(thread_count() > 1 ? std::launch::async : std::launch::deferred,
                               [&] { use(*current); });
        try {
            more = read(*next);
        } catch (...) {
            used.get();
            throw;
        }
        used.get();
        std::swap(current, next);
    }
}

}  // namespace spide
