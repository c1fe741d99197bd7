#pragma once

#include <cstddef>

namespace spide {

/// What one thread has spent in the calls of parallel_for that had work to share, on any number of threads.
struct ParallelTime {
    std::size_t n_loops = 0;
    double seconds = 0;  ///< On the wall.
};

/// The calling thread's, since it started. Loops within a shared loop do not count again.
[[nodiscard]] ParallelTime parallel_time();

}  // namespace spide
