#include "study/precision/stopping_rule.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <random>

#include "spide/stats/distributions.hpp"
#include "spide/stats/summary.hpp"

namespace spide::study {
namespace {

WatchedMean all_ended(double target, const std::vector<double>& values) {
    return {target, values, std::vector<bool>(values.size(), true)};
}

Stop stop_for(const std::vector<WatchedMean>& means, std::size_t min, std::size_t max) {
    return find_stop(means, min, max);
}

double unit_draw(std::mt19937_64& random) {
    return (static_cast<double>(random() >> 12) + 0.5) * 0x1p-52;
}

TEST(CautiousSe, MatchesCasesWorkedByHand) {
    // The squares about 0.05 add up to 0.006, and the furthest value is 0.04 away.
    const std::vector<double> spread{0.01, 0.02, 0.03, 0.04, NAN, 0.05, 0.06, 0.07, 0.08, 0.09};

    EXPECT_NEAR(cautious_se(spread), std::sqrt((0.006 + 2 * 0.0016) / (9 * 8)), 1e-15);
    EXPECT_DOUBLE_EQ(cautious_se(std::vector<double>(10, 0.0)), std::sqrt(2.0 / (10 * 9)));
    EXPECT_DOUBLE_EQ(cautious_se(std::vector<double>{0, 0, 0, 8}), std::sqrt((48 + 2 * 36.0) / (4 * 3)));
    EXPECT_TRUE(std::isnan(cautious_se(std::vector<double>{1, NAN})));
}

TEST(StoppingRule, WaitsForAnEventThatHasSeldomHappened) {
    std::vector<double> seldom(400, 0.0);
    seldom[3] = 0.001;

    for (const auto& values : {std::vector<double>(400, 0.0), std::vector<double>(400, 1.0), seldom}) {
        const Stop stop = stop_for({all_ended(0.02, values)}, 10, 400);

        // The looks are 10, 12, 15, 18, 22, 27, 33, 40, 48, 58, 70 and 84, and √2 / 0.02 is 70.7.
        EXPECT_EQ(stop.replicates, 84);
        EXPECT_EQ(stop.reason, Stop::Reason::precise);
        EXPECT_EQ(stop_for({all_ended(0.02, values)}, 10, 65).replicates, 65);
        EXPECT_EQ(stop_for({all_ended(0.02, values)}, 10, 65).reason, Stop::Reason::reached_max);
    }
}

TEST(StoppingRule, AMeanOfNoValuesHoldsNothingBack) {
    EXPECT_EQ(stop_for({all_ended(1e-9, std::vector<double>(10, NAN))}, 10, 50).reason,
              Stop::Reason::precise);
    EXPECT_EQ(stop_for({all_ended(1e-9, std::vector<double>(9, NAN))}, 10, 50).reason,
              Stop::Reason::undecided);
}

TEST(StoppingRule, PassesOverLooksThatAreSureToFail) {
    // Their squares add up to 2.5, which at a target of 0.02 takes 80 replicates.
    const Stop stop = stop_for({all_ended(0.02, {0, 1, 0, 1, 0, 1, 0, 1, 0, 1}), {0.02, {}, {}}}, 10, 400);

    EXPECT_EQ(stop.replicates, 84);
    EXPECT_EQ(stop.reason, Stop::Reason::undecided);
}

TEST(StoppingRule, NeverAsksForTooManyOrChangesItsMindInAnyOrderOfEnding) {
    constexpr std::size_t n = 60;
    std::mt19937_64 random(1);
    for (int trial = 0; trial < 100; ++trial) {
        std::vector<WatchedMean> whole(2, all_ended(0.02 + 0.1 * unit_draw(random), std::vector<double>(n)));
        const double share = unit_draw(random);
        for (WatchedMean& each : whole) {
            for (double& value : each.values)
                value = random() % 9 == 0 ? NAN : unit_draw(random) < share ? unit_draw(random) : 0;
        }
        const Stop expected = stop_for(whole, 4, n);
        std::vector<WatchedMean> part(2,
                                      {whole[0].target, std::vector<double>(n, NAN), std::vector<bool>(n)});
        std::vector<std::size_t> order(2 * n);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random);

        for (const std::size_t job : order) {
            part[job / n].values[job % n] = whole[job / n].values[job % n];
            part[job / n].ended[job % n] = true;
            const Stop stop = stop_for(part, 4, n);

            ASSERT_LE(stop.replicates, expected.replicates) << trial;
            if (stop.reason == Stop::Reason::undecided) continue;
            ASSERT_EQ(stop.replicates, expected.replicates) << trial;
            ASSERT_EQ(stop.reason, expected.reason) << trial;
        }
    }
}

TEST(StoppingRule, IntervalsCoverSkewedAndRareOutcomes) {
    struct Law {
        double mean;
        double target;
        std::function<double(double)> quantile;
    };
    constexpr int n_studies = 2000;
    std::mt19937_64 random(2);
    for (const Law& law : {Law{0.5, 0.05, [](double u) { return u; }},
                           Law{0.05, 0.005, [](double u) { return -0.05 * std::log(u); }},
                           Law{0.05, 0.03, [](double u) { return u < 0.05 ? 1 : 0; }},
                           Law{0.05, 0.02, [](double u) { return u < 0.1 ? 10 * u : 0; }}}) {
        int n_covered = 0;
        for (int study = 0; study < n_studies; ++study) {
            std::vector<double> values(300);
            for (double& value : values) value = law.quantile(unit_draw(random));

            values.resize(stop_for({all_ended(law.target, values)}, 10, values.size()).replicates);

            const double t = (mean(values) - law.mean) / cautious_se(values);
            n_covered += student_two_sided_p(t, static_cast<double>(values.size() - 1)) > 0.05 ? 1 : 0;
        }
        EXPECT_GE(n_covered, 0.92 * n_studies) << law.target;
    }
}

}  // namespace
}  // namespace spide::study
