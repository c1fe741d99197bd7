#include "spide/stats/proportions.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace spide {
namespace {

TEST(Fisher, MatchesTablesCountedByHand) {
    EXPECT_NEAR(fisher_exact_p({4, 4}, {0, 4}), 2.0 / 70, 1e-14);
    EXPECT_NEAR(fisher_exact_p({3, 4}, {1, 4}), 34.0 / 70, 1e-14);
    EXPECT_NEAR(fisher_exact_p({3, 3}, {0, 3}), 2.0 / 20, 1e-14);
    // The tables have 10, 30, 15 and 1 of 56 ways, so the two tails differ.
    EXPECT_NEAR(fisher_exact_p({0, 3}, {3, 5}), 11.0 / 56, 1e-14);
    EXPECT_NEAR(fisher_exact_p({3, 3}, {0, 5}), 1.0 / 56, 1e-14);
    EXPECT_NEAR(fisher_exact_p({5, 5}, {7, 7}), 1, 1e-14);
    EXPECT_NEAR(fisher_exact_p({0, 5}, {0, 7}), 1, 1e-14);
    EXPECT_NEAR(fisher_exact_p({250, 500}, {250, 500}), 1, 1e-12);
}

TEST(ExactInterval, LeavesTheGivenTailOnEachSide) {
    constexpr std::size_t n = 30;
    const auto at_most = [](std::size_t count, double share) {
        double term = std::pow(1 - share, n);
        double sum = term;
        for (double k = 1; k <= static_cast<double>(count); ++k)
            sum += term *= (n - k + 1) / k * share / (1 - share);
        return sum;
    };
    for (std::size_t count = 1; count < n; ++count) {
        const auto [low, high] = exact_interval({count, n}, 0.05);

        EXPECT_NEAR(at_most(count, high), 0.05, 1e-10);
        EXPECT_NEAR(1 - at_most(count - 1, low), 0.05, 1e-10);
    }
    EXPECT_EQ(exact_interval({0, n}, 0.05).low, 0);
    EXPECT_EQ(exact_interval({n, n}, 0.05).high, 1);
}

}  // namespace
}  // namespace spide
