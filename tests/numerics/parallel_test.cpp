#include "spide/numerics/parallel.hpp"
#include "numerics/blocks.hpp"

#include <gtest/gtest.h>

#include <stdexcept>

namespace spide {
namespace {

TEST(ParallelFor, FinishesEveryCallAndRethrowsTheFirstFailure) {
    set_thread_count(3);
    std::vector<int> calls(100);
    std::string message;

    try {
        parallel_for(calls.size(), [&](std::size_t i) {
            ++calls[i];
            if (i % 10 == 7) throw std::runtime_error(std::to_string(i));
        });
    } catch (const std::runtime_error& error) {
        message = error.what();
    }

    EXPECT_EQ(message, "7");
    EXPECT_EQ(calls, std::vector<int>(100, 1));
}

TEST(ForBlocks, CoversEachItemOnceInBlocksOfFixedSize) {
    for (const std::size_t n : {0U, 1U, 7U, 8U, 9U, 24U}) {
        std::vector<std::size_t> starts(n, n);

        for_blocks(n, 8, [&](std::size_t begin, std::size_t end) {
            for (std::size_t i = begin; i < end; ++i) starts.at(i) = begin;
        });

        for (std::size_t i = 0; i < n; ++i) EXPECT_EQ(starts[i], i / 8 * 8);
    }
}

}  // namespace
}  // namespace spide
