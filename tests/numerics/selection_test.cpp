#include "spide/numerics/selection.hpp"

#include <algorithm>
#include <cmath>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

float plain_median(std::vector<float> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

class Selection : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Selection);

TEST_P(Selection, FindsMedianAndMadOfACaseDoneByHand) {
    const std::vector<float> values{9, 1, 4, 2, 100, 3};

    const RobustSpread spread = MedianFinder{}.spread(values);

    // The deviations from 3.5 are 0.5, 0.5, 1.5, 2.5, 5.5 and 96.5.
    EXPECT_EQ(spread.median, 3.5F);
    EXPECT_EQ(spread.mad, 1.4826F * 2);
}

TEST_P(Selection, EqualsSortingForAnyLengthOrderAndTies) {
    MedianFinder finder;
    for (std::size_t trial = 0; trial < 600; ++trial) {
        Stream stream{Seed{1}, Purpose::counts, trial};
        const double n_distinct = std::array{1.0, 2.0, 5.0, 1e6}[trial % 4];
        std::vector<float> values(trial < 200 ? 1 + trial / 4 : 1 + stream.below(3000));
        for (float& value : values) value = static_cast<float>(std::floor(stream.uniform(0, n_distinct)) - 1);
        if (trial % 3 == 0) std::ranges::sort(values);

        const RobustSpread spread = finder.spread(values);

        const float n_mads = static_cast<float>(stream.uniform(0.5, 2));
        const float fence = finder.upper_fence(values, n_mads);
        const float largest = std::ranges::max(values);

        const float median = plain_median(values);
        for (float& value : values) value = std::abs(value - median);
        ASSERT_EQ(spread.median, median) << "trial " << trial;
        ASSERT_EQ(spread.mad, 1.4826F * plain_median(values)) << "trial " << trial;
        const float exact = median + n_mads * spread.mad;
        ASSERT_TRUE(fence == exact || (std::isinf(fence) && largest <= exact)) << "trial " << trial;
    }
}

}  // namespace
}  // namespace spide
