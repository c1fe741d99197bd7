#pragma once

#include "spide/numerics/parallel.hpp"
#include "support/simd_targets.hpp"

namespace spide::test {

/// Expects `compute()` to give one value whatever the threads and the SIMD target, the scalar one aside.
template <class Compute>
void expect_same_bits_everywhere(const Compute& compute) {
    set_thread_count(1);
    const auto expected = compute();
    for (std::size_t n_threads = 2; const auto& target : simd_targets()) {
        if (target == "scalar" && target != simd_target()) continue;
        const ScopedSimdTarget scope(target);
        set_thread_count(n_threads++);
        EXPECT_TRUE(compute() == expected) << "on " << target << " with " << thread_count() << " threads";
    }
    set_thread_count(1);
}

}  // namespace spide::test
