#include "numerics/lane_matrices.hpp"

#include <cmath>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// Beyond two of the largest group that a kernel takes at once.
constexpr std::size_t largest_size = 23;

std::vector<Floats> whole_numbers(std::size_t n, Stream& stream) {
    std::vector<Floats> values(n);
    for (Floats& value : values)
        value = make_lanes<float>([&](std::size_t) { return std::round(stream.uniform(-9, 9)); });
    return values;
}

/// Packed, with a diagonal that dominates.
std::vector<Floats> positive_definite(std::size_t n, Stream& stream) {
    std::vector<Floats> matrix = whole_numbers(packed_size(n), stream);
    for (std::size_t a = 0; a < n; ++a) {
        for (float& value : matrix[packed(a, a)]) value += 20 * static_cast<float>(n);
    }
    return matrix;
}

class LaneMatrices : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(LaneMatrices);

TEST_P(LaneMatrices, ProductsOfWholeNumbersAreExact) {
    Stream stream({1}, Purpose::counts);
    for (std::size_t n = 1; n <= largest_size; ++n) {
        std::vector<float> entries(n * n);
        for (float& entry : entries) entry = static_cast<float>(stream.below(19)) - 9;
        const SharedMatrix matrix{entries.data(), n, n, 1, n};
        const auto symmetric = whole_numbers(packed_size(n), stream);
        const auto x = whole_numbers(n, stream);
        std::vector<Floats> product(n);
        std::vector<Floats> image(n);
        std::vector<Floats> sum = x;
        std::vector<Floats> squares = symmetric;

        multiply(matrix, x.data(), product.data());
        add_product(matrix.transposed(), x.data(), sum.data());
        add_multiple(3, x, sum.data());
        multiply(symmetric.data(), x, image.data());
        add_outer_product(x, squares.data());

        for (std::size_t i = 0; i < n * tile_width; ++i) {
            const std::size_t a = i / tile_width;
            const std::size_t lane = i % tile_width;
            std::array<float, 3> expected{0, 4 * x[a][lane], 0};
            for (std::size_t b = 0; b < n; ++b) {
                expected[0] += entries[b * n + a] * x[b][lane];
                expected[1] += entries[a * n + b] * x[b][lane];
                expected[2] += symmetric[packed(a, b)][lane] * x[b][lane];
                ASSERT_EQ(squares[packed(a, b)][lane],
                          symmetric[packed(a, b)][lane] + x[a][lane] * x[b][lane]);
            }
            ASSERT_EQ((std::array{product[a][lane], sum[a][lane], image[a][lane]}), expected) << "size " << n;
        }
    }
}

TEST_P(LaneMatrices, TheInverseInvertsAndEliminationInStepsGivesItToo) {
    Stream stream({2}, Purpose::counts);
    for (std::size_t n = 1; n <= largest_size; ++n) {
        const auto matrix = positive_definite(n, stream);
        auto inverse = matrix;
        auto in_steps = matrix;
        auto scratch = matrix;

        invert(inverse.data(), n, scratch.data());
        eliminate(in_steps.data(), n, 0, n / 2);
        eliminate(in_steps.data(), n, n / 2, n);
        invert_factored(in_steps.data(), n, scratch.data());

        EXPECT_EQ(in_steps, inverse) << "size " << n;
        for (std::size_t i = 0; i < n * n * tile_width; ++i) {
            const std::size_t lane = i % tile_width;
            const std::size_t a = i / tile_width / n;
            const std::size_t b = i / tile_width % n;
            double product = 0;
            for (std::size_t k = 0; k < n; ++k)
                product += matrix[packed(a, k)][lane] * inverse[packed(k, b)][lane];
            // The condition number is below 4, so this is a few roundings for each term.
            ASSERT_NEAR(product, a == b ? 1 : 0, 2e-6) << "size " << n;
        }
    }
}

}  // namespace
}  // namespace spide
