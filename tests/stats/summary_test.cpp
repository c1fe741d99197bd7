#include "spide/stats/summary.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "spide/stats/multiple_testing.hpp"

namespace spide {
namespace {

using Values = std::vector<double>;
const double nan = std::nan("");

TEST(Summary, SkipsMissingValuesAndInterpolatesQuartiles) {
    const Summary summary = summarise(Values{9, nan, 1, 4, 2});

    EXPECT_EQ(summary.n, 4);
    EXPECT_EQ(summary.mean, 4);
    EXPECT_DOUBLE_EQ(summary.sd, std::sqrt(38.0 / 3));
    EXPECT_EQ((Values{summary.q1, summary.median, summary.q3}), (Values{1.75, 3, 5.25}));
    EXPECT_DOUBLE_EQ(correlation(Values{1, 2, 3}, Values{1, 3, 2}), 0.5);
}

TEST(Summary, TooFewValuesGiveNaN) {
    EXPECT_TRUE(std::isnan(summarise(Values{nan}).median));
    EXPECT_TRUE(std::isnan(summarise(Values{3}).sd));
    EXPECT_EQ(summarise(Values{3}).q3, 3);
}

TEST(Summary, OrderIsStableAcrossSigns) {
    EXPECT_EQ(ascending_order(Values{0.0, -1, HUGE_VAL, -0.0, -2, 0.0}),
              (std::vector<std::size_t>{4, 1, 0, 3, 5, 2}));
}

TEST(Bh, FollowsItsDefinitionWithTiesAndMissingValues) {
    std::mt19937_64 random(1);
    for (std::size_t n = 0; n < 70; ++n) {
        Values p(n);
        for (double& value : p)
            value = random() % 8 == 0 ? nan : std::pow(static_cast<double>(random() % 41) / 40, 3);
        const auto n_up_to = [&](double bound) {
            return static_cast<double>(
                std::ranges::count_if(p, [&](double value) { return value <= bound; }));
        };

        Values adjusted = p;
        adjust_bh(adjusted);

        for (std::size_t i = 0; i < n; ++i) {
            double expected = 1;
            for (const double other : p) {
                if (other >= p[i]) expected = std::min(expected, other * n_up_to(1) / n_up_to(other));
            }
            EXPECT_TRUE(std::isnan(p[i]) ? std::isnan(adjusted[i])
                                         : std::abs(adjusted[i] - expected) < 1e-15);
        }
    }
}

}  // namespace
}  // namespace spide
