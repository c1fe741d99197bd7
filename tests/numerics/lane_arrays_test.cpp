#include "numerics/lane_arrays.hpp"

#include <cmath>

#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// The given values, times 1 + the lane.
std::vector<Doubles> array_of(std::initializer_list<double> values) {
    std::vector<Doubles> array;
    for (const double value : values)
        array.push_back(
            make_lanes<double>([&](std::size_t lane) { return value * static_cast<double>(1 + lane); }));
    return array;
}

class LaneArrays : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(LaneArrays);

TEST_P(LaneArrays, CopyOnlyTheChosenLanes) {
    for (std::size_t chosen = 0; chosen < tile_width; ++chosen) {
        auto to = array_of({1, 2});
        auto expected = to;
        expected[0][chosen] *= 5;
        expected[1][chosen] *= 3;

        copy_lanes(array_of({5, 6}), to, LaneSet{}.set(chosen));

        EXPECT_EQ(to, expected);
    }
}

TEST_P(LaneArrays, ALaneThatStandsStillIgnoresItsStep) {
    Doubles length{};
    length[9] = 0.5;
    auto to = array_of({0, 0});

    step_lanes(array_of({1, 2}), array_of({4, HUGE_VAL}), length, to);

    EXPECT_EQ(to[0][9], 30);
    EXPECT_EQ(to[1][8], 18);
}

TEST_P(LaneArrays, SumsAndLogsEqualCasesDoneByHand) {
    auto x = array_of({1, 2, 3});

    EXPECT_EQ(dot_lanes(x, array_of({4, 5, 6}))[9], 3200);
    EXPECT_EQ(weighted_squares(std::array{2.0, 0.5}, x)[9], 400);
    take_logs(x);
    EXPECT_DOUBLE_EQ(x[2][9], std::log(30));
}

}  // namespace
}  // namespace spide
