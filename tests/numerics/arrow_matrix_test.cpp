#include "spide/numerics/arrow_matrix.hpp"

#include <algorithm>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Dense = std::vector<std::vector<double>>;

/// A random, diagonally dominant matrix of the shape in each lane, and the same written out in full.
std::array<Dense, tile_width> fill_randomly(const ArrowShape& shape, ArrowMatrix& matrix, Stream& stream) {
    const std::size_t n = shape.n_columns();
    std::array<Dense, tile_width> dense;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        dense[lane].assign(n, std::vector<double>(n));
        for (std::size_t a = 0; a < n; ++a) {
            for (std::size_t b = a; b < n; ++b) {
                if (b >= shape.block_end(a) && b < shape.first_border()) continue;
                const double value = stream.uniform(-1, 1) + (a == b ? static_cast<double>(n + 1) : 0);
                matrix.entries()[shape.entry(b, a)][lane] = dense[lane][a][b] = dense[lane][b][a] = value;
            }
        }
    }
    return dense;
}

class Arrow : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Arrow);

TEST_P(Arrow, SolutionSatisfiesTheDenseSystemForAnyShape) {
    for (std::size_t trial = 0; trial < 30; ++trial) {
        Stream stream{Seed{2}, Purpose::counts, trial};
        std::vector<std::size_t> blocks(stream.below(5));
        for (auto& size : blocks) size = stream.below(4);
        const ArrowShape shape(blocks, stream.below(6));
        ArrowMatrix matrix(shape);
        const auto dense = fill_randomly(shape, matrix, stream);
        std::vector<Doubles> right(shape.n_columns());
        for (auto& value : right) value = make_lanes<double>([&](std::size_t) { return stream.normal(); });

        auto x = right;
        matrix.factor();
        matrix.solve(x);

        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            for (std::size_t a = 0; a < x.size(); ++a) {
                double product = 0;
                for (std::size_t b = 0; b < x.size(); ++b) product += dense[lane][a][b] * x[b][lane];
                ASSERT_NEAR(product, right[a][lane], 1e-12);
            }
        }
    }
}

TEST_P(Arrow, InvertsTheLastColumnsOfACaseDoneByHand) {
    // Eliminating the first column of [2 2 0; 2 4 1; 0 1 1] leaves [2 1; 1 1], whose inverse is [1 −1; −1 2].
    const ArrowShape shape(std::array<std::size_t, 1>{1}, 2);
    ArrowMatrix matrix(shape);
    std::ranges::transform(std::array{2.0, 2.0, 0.0, 4.0, 1.0, 1.0}, matrix.entries().begin(), Doubles::all);
    std::vector<Doubles> inverse(4);

    matrix.factor();
    matrix.invert_last(2, inverse);

    EXPECT_EQ(inverse, (std::vector{Doubles::all(1), Doubles::all(-1), Doubles::all(-1), Doubles::all(2)}));
}

TEST_P(Arrow, LeavesOutADependentColumnInItsLaneAlone) {
    const ArrowShape shape({}, 2);
    ArrowMatrix matrix(shape);
    std::ranges::transform(std::array{1.0, 1.0, 2.0}, matrix.entries().begin(), Doubles::all);
    matrix.entries()[2][5] = 1;
    std::vector x{Doubles::all(3), Doubles::all(4)};

    matrix.factor();
    matrix.solve(x);

    EXPECT_TRUE(matrix.dependent(1, 5));
    EXPECT_FALSE(matrix.dependent(1, 4));
    EXPECT_EQ(std::pair(x[0][5], x[1][5]), std::pair(3.0, 0.0));
    EXPECT_EQ(std::pair(x[0][4], x[1][4]), std::pair(2.0, 1.0));
}

}  // namespace
}  // namespace spide
