#include "model/ebslopes/gate.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "spide/numerics/random.hpp"

namespace spide {
namespace {

TEST(StepDown, AHypothesisMeetsOnlyThoseThatAreNoStronger) {
    StepDown test({5, 9, 1});

    test.add(std::array{0.0, 8.0, 0.0});
    test.add(std::array{0.0, 0.0, 5.0});
    test.add(std::array{2.0, 0.0, 0.0});

    // The third loses once, but cannot do better than the first, which ties once.
    EXPECT_EQ(test.p_values(), (std::vector{0.5, 0.25, 0.5}));
}

TEST(StepDown, EndsAtTheLeadersTenthLoss) {
    StepDown test({2, 1});

    int n_trials = 0;
    while (!test.is_decided()) test.add(std::array{++n_trials % 4 == 0 ? 3.0 : 0.0, 0.0});
    test.add(std::array{0.0, 0.0});

    EXPECT_EQ(n_trials, 40);
    EXPECT_EQ(test.p_values(), (std::vector{0.25, 0.25}));
}

TEST(StepDown, KeepsItsLevelOverAllHypotheses) {
    constexpr int n_tables = 4000;
    Stream stream{Seed{1}, Purpose::counts};
    const auto draw = [&] { return std::vector{stream.uniform(), stream.uniform(), 1.1 * stream.uniform()}; };
    std::vector<double> least;

    for (int table = 0; table < n_tables; ++table) {
        StepDown test(draw());
        for (int trial = 0; trial < 199 && !test.is_decided(); ++trial) test.add(draw());
        least.push_back(std::ranges::min(test.p_values()));
    }

    for (const double level : {0.01, 0.05, 0.2}) {
        const auto n_passed =
            static_cast<double>(std::ranges::count_if(least, [&](double p) { return p <= level; }));
        EXPECT_NEAR(n_passed, level * n_tables, 3 * std::sqrt(level * n_tables));
    }
}

}  // namespace
}  // namespace spide
