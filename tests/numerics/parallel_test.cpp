#include "spide/numerics/parallel.hpp"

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

}  // namespace
}  // namespace spide
