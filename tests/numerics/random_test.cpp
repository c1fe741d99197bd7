#include "spide/numerics/random.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "numerics/philox.hpp"

namespace spide {
namespace {

// The first known answer for philox4x32-10 in Random123's kat_vectors.
TEST(Stream, GivesThePublishedPhiloxBlock) {
    Stream stream{Seed{0}, Purpose{0}};

    const std::array block{stream.bits(), stream.bits(), stream.bits(), stream.bits()};

    EXPECT_EQ(block, (std::array{0x6627e8d5U, 0xe169c58dU, 0xbc57ac4cU, 0x9b00dbd8U}));
}

// The other two.
TEST(Philox, GivesThePublishedBlocks) {
    EXPECT_EQ(philox::block({~0U, ~0U, ~0U, ~0U}, ~0ULL),
              (std::array{0x408f276dU, 0x41c83b0eU, 0xa20bc7c6U, 0x6d5451fdU}));
    EXPECT_EQ(philox::block({0x243f6a88U, 0x85a308d3U, 0x13198a2eU, 0x03707344U}, 0x299f31d0a4093822U),
              (std::array{0xd16cfe09U, 0x94fdccebU, 0x5001e420U, 0x24126ea1U}));
}

TEST(Stream, EveryPartOfTheAddressMatters) {
    std::vector<double> draws{Stream(Seed{1}, Purpose::counts, 2, 3).uniform(),
                              Stream(Seed{1 + (1ULL << 32U)}, Purpose::counts, 2, 3).uniform(),
                              Stream(Seed{1}, Purpose::positions, 2, 3).uniform(),
                              Stream(Seed{1}, Purpose::counts, 3, 3).uniform(),
                              Stream(Seed{1}, Purpose::counts, 2, 2).uniform()};

    std::ranges::sort(draws);

    EXPECT_EQ(std::ranges::adjacent_find(draws), draws.end());
}

TEST(Stream, NormalDrawsHaveTheFirstFourMoments) {
    constexpr int n = 200'000;
    Stream stream{Seed{7}, Purpose::library_sizes};

    std::array<double, 4> moments{};
    for (int i = 0; i < n; ++i) {
        const double z = stream.normal();
        for (std::size_t k = 0; k < 4; ++k) moments[k] += std::pow(z, k + 1) / n;
    }

    // Four standard errors; the variances of z, z², z³ and z⁴ are 1, 2, 15 and 96.
    EXPECT_NEAR(moments[0], 0, 4 * std::sqrt(1.0 / n));
    EXPECT_NEAR(moments[1], 1, 4 * std::sqrt(2.0 / n));
    EXPECT_NEAR(moments[2], 0, 4 * std::sqrt(15.0 / n));
    EXPECT_NEAR(moments[3], 3, 4 * std::sqrt(96.0 / n));
}

TEST(Stream, ChoosesEveryItemEquallyOften) {
    constexpr std::size_t trials = 20'000;
    std::array<double, 10> share{};

    for (std::size_t trial = 0; trial < trials; ++trial) {
        const auto chosen = Stream(Seed{3}, Purpose::variance_cells, trial).choose(10, 3);
        ASSERT_EQ(chosen.size(), 3U);
        ASSERT_TRUE(chosen[0] < chosen[1] && chosen[1] < chosen[2]);
        for (const auto item : chosen) share.at(item) += 1.0 / trials;
    }

    for (const double s : share) EXPECT_NEAR(s, 0.3, 4 * std::sqrt(0.3 * 0.7 / trials));
    EXPECT_EQ(Stream(Seed{3}, Purpose::variance_cells).choose(3, 9), (std::vector<std::size_t>{0, 1, 2}));
}

}  // namespace
}  // namespace spide
