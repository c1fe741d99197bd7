#include "spide/stats/distributions.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "spide/stats/combination.hpp"
#include "spide/stats/special.hpp"
#include "spide/stats/tabulated.hpp"

namespace spide {
namespace {

TEST(Distributions, AgreeWithR) {
    const std::pair<double, double> ours_and_r[] = {
        {student_two_sided_p(2.5, 7.3), 3.96502346656005e-02},
        {student_two_sided_p(-40, 22), 4.83729233261880e-22},
        {student_two_sided_p(0.3, 1), 8.14452841844515e-01},
        {student_two_sided_p(30, HUGE_VAL), 2 * 4.90671392714819e-198},
        {chi_squared_upper_tail(3, 2.7), 3.40017199793679e-01},
        {chi_squared_upper_tail(900, 9.1), 7.83216594296271e-188},
        {LogF(499, 800).log_upper_tail(std::log(1.1)), -2.147673613083019},
        {LogF(499, 800).log_upper_tail(std::log(60)), -1037.809939186935935},
        {LogF(8, HUGE_VAL).log_upper_tail(std::log(1e3)), -3976.908860455218928},
        {LogF(499, HUGE_VAL).mirrored().log_upper_tail(std::log(1e6)), -3201.149134708035490},
        {LogF(6, 20).upper_quantile(std::log(0.1)), 0.737796635140599},
        {digamma(0.3), -3.502524222200132},
        {trigamma(4.5), 0.248725103039010},
        {log_gamma(0.01), 4.599479878042022},
    };
    for (const auto& [ours, r] : ours_and_r) EXPECT_NEAR(ours / r, 1, 1e-11) << r;
    EXPECT_TRUE(std::isnan(student_two_sided_p(std::nan(""), 3)));
}

TEST(LogF, QuantileInvertsTheTailAtAnyDf) {
    for (const double df1 : {1.0, 22.0, 499.0, 1e5}) {
        for (const double df2 : {0.5, 30.0, 1e5, 1e12, HUGE_VAL}) {
            for (const LogF& distribution : {LogF(df1, df2), LogF(df1, df2).mirrored()}) {
                for (const double log_tail : {-0.7, -3.0, -100.0}) {
                    EXPECT_NEAR(distribution.log_upper_tail(distribution.upper_quantile(log_tail)) / log_tail,
                                1, 1e-5)
                        << df1 << ' ' << df2;
                }
            }
        }
    }
}

TEST(StudentTails, MatchTheDirectValueInsideAndBeyondTheTable) {
    for (const double df : {1.0, 2.0, 22.0, 7180.5, HUGE_VAL}) {
        const StudentTails tails(df);
        for (int step = -1000; step <= 1000; ++step) {
            const double t = step / 100.0;
            ASSERT_NEAR(tails.two_sided_p(t, df) / student_two_sided_p(t, df), 1, 1e-8) << t << ' ' << df;
        }
        EXPECT_EQ(tails.two_sided_p(2, 3), student_two_sided_p(2, 3));
    }
}

TEST(Combination, OnePValueComesBackUnchangedEvenInTheFarTail) {
    for (const double p : {1e-250, 1e-20, 0.03, 0.5, 0.9}) {
        EXPECT_NEAR(cauchy_p(cauchy_score(p)) / p, 1, 1e-13);
        EXPECT_NEAR(brown_p(brown_score(p), 1, 0) / p, 1, 1e-12);
    }
    EXPECT_LT(cauchy_p(cauchy_score(0) + cauchy_score(1)), 1e-299);
}

TEST(Combination, BrownIsFishersWhenIndependentAndOneTestWhenIdentical) {
    const double sum = brown_score(0.01) + brown_score(0.2);

    EXPECT_NEAR(brown_p(sum, 2, brown_covariance(0)), 0.002 * (1 - std::log(0.002)), 1e-15);
    EXPECT_NEAR(brown_p(2 * brown_score(0.01), 2, brown_covariance(1)), 0.01, 1e-15);
}

}  // namespace
}  // namespace spide
