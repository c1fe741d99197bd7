#include "spide/numerics/parallel.hpp"
#include "numerics/blocks.hpp"
#include "numerics/parallel_time.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <barrier>
#include <chrono>
#include <ctime>
#include <set>
#include <stdexcept>
#include <thread>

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

/// The numbers of the threads in a loop that none can finish before all have come.
std::set<std::size_t> meet(std::size_t n_threads) {
    set_thread_count(n_threads);
    std::barrier all(static_cast<std::ptrdiff_t>(n_threads));
    std::vector<std::size_t> threads(n_threads);
    parallel_for(n_threads, [&](std::size_t i, std::size_t thread) {
        all.arrive_and_wait();
        threads[i] = thread;
    });
    return {threads.begin(), threads.end()};
}

TEST(ParallelFor, UsesAsManyThreadsAsWereLastAskedFor) {
    EXPECT_EQ(meet(3), (std::set<std::size_t>{0, 1, 2}));
    EXPECT_EQ(meet(2), (std::set<std::size_t>{0, 1}));
    EXPECT_EQ(meet(4), (std::set<std::size_t>{0, 1, 2, 3}));
}

TEST(ParallelFor, NoThreadOutlastsItsLoop) {
    set_thread_count(4);
    for (std::size_t round = 0; round < 20'000; ++round) {
        std::vector<int> calls(round % 7);

        parallel_for(calls.size(), [&](std::size_t i) { ++calls[i]; });

        ASSERT_EQ(calls, std::vector<int>(round % 7, 1));
    }
}

TEST(ParallelFor, ALoopWithinALoopStaysOnItsThreadAndIsNotTimedAgain) {
    set_thread_count(3);
    const std::size_t n_loops = parallel_time().n_loops;
    std::atomic<int> n_at_home = 0;

    parallel_for(10, [&](std::size_t) {
        parallel_for(10, [&, outer = std::this_thread::get_id()](std::size_t, std::size_t thread) {
            n_at_home += thread == 0 && std::this_thread::get_id() == outer ? 1 : 0;
        });
    });

    EXPECT_EQ(n_at_home, 100);
    EXPECT_EQ(parallel_time().n_loops, n_loops + 1);
}

TEST(ParallelFor, IdleThreadsSleep) {
    std::ignore = meet(2);
    const std::clock_t start = std::clock();

    for (int round = 0; round < 50; ++round) {
        parallel_for(2, [](std::size_t) {});
        std::this_thread::sleep_for(std::chrono::milliseconds{4});
    }

    // A quarter of what one spinning thread would take.
    EXPECT_LT(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC, 0.05);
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
