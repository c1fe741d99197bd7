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

TEST(LocalFdr, QValuesCountAGroupsCallsAsOneDiscovery) {
    // In order the calls add 0, 0.125 in the same group, 0.25 twice in two new groups, and 1 twice.
    const auto q = q_from_local_fdr(std::vector{0.25, 1.0, 0.0, 0.125, 1.0, 0.25}, 2);

    EXPECT_EQ(q, (std::vector{0.625 / 3, 1.0, 0.0, 0.125, 1.0, 0.625 / 3}));
}

TEST(LocalFdr, MissingValuesStayMissingAndAreNotCounted) {
    const double missing = std::nan("");

    const auto q = q_from_local_fdr(std::vector{missing, 0.25, -missing, missing, 0.125, missing}, 2);

    EXPECT_EQ(q[1], 0.375 / 2);
    EXPECT_EQ(q[4], 0.125);
    for (const std::size_t i : {0U, 2U, 3U, 5U}) EXPECT_TRUE(std::isnan(q[i]));
}

TEST(LocalFdr, SureCallsDoNotPayForOneThatIsProbablyFalse) {
    std::vector<double> local_fdr(100);
    local_fdr[0] = 0.5;
    local_fdr[1] = 0.6;

    const auto q = q_from_local_fdr(local_fdr, 1);

    EXPECT_EQ(q[0], 0.5 / 99);
    EXPECT_EQ(q[1], 0.6);
}

}  // namespace
}  // namespace spide
