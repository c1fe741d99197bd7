#include "spide/numerics/lane_systems.hpp"

#include <algorithm>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Dense = std::vector<std::vector<double>>;

/// A random, diagonally dominant matrix with the given pairs in each lane, and the same written out in full.
std::array<Dense, tile_width> fill_randomly(const SystemShape& shape, std::span<const Link> pairs,
                                            LaneSystems& matrix, Stream& stream) {
    const std::size_t n = shape.n_columns();
    std::array<Dense, tile_width> dense;
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        dense[lane].assign(n, std::vector<double>(n));
        const auto set = [&](std::size_t a, std::size_t b, double value) {
            matrix.entries()[shape.entry(a, b)][lane] = dense[lane][a][b] = dense[lane][b][a] = value;
        };
        for (const auto [a, b] : pairs) set(a, b, stream.uniform(-1, 1));
        for (std::size_t a = 0; a < n; ++a) set(a, a, static_cast<double>(n));
    }
    return dense;
}

class Sparse : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Sparse);

TEST_P(Sparse, SolutionSatisfiesTheDenseSystemForAnyShape) {
    for (std::size_t trial = 0; trial < 30; ++trial) {
        Stream stream{Seed{2}, Purpose::counts, trial};
        const std::size_t n = 1 + stream.below(20);
        std::vector<Link> pairs(stream.below(3 * n));
        for (Link& pair : pairs)
            pair = {static_cast<std::uint32_t>(stream.below(n)), static_cast<std::uint32_t>(stream.below(n))};
        const SystemShape shape(n, pairs, trial % 2 == 0 ? Elimination::in_order : Elimination::least_fill);
        LaneSystems matrix(shape);
        const auto dense = fill_randomly(shape, pairs, matrix, stream);
        std::vector<Doubles> right(shape.n_columns());
        for (auto& value : right) value = make_lanes<double>([&](std::size_t) { return stream.normal(); });

        auto x = right;
        auto shared = right;
        SharedFactors(matrix).solve(shared);
        matrix.factor();
        matrix.solve(x);

        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            for (std::size_t a = 0; a < x.size(); ++a) {
                double product = 0;
                double shared_product = 0;
                for (std::size_t b = 0; b < x.size(); ++b) {
                    product += dense[lane][a][b] * x[b][lane];
                    shared_product += dense[0][a][b] * shared[b][lane];
                }
                ASSERT_NEAR(product, right[a][lane], 1e-12);
                ASSERT_NEAR(shared_product, right[a][lane], 1e-12);
            }
        }
        const std::size_t n_last = 1 + stream.below(n);
        std::vector<Doubles> inverse(n_last * n_last);
        matrix.invert_last(n_last, inverse);
        for (std::size_t a = 0; a < n_last; ++a) {
            std::vector<Doubles> unit(n);
            unit[n - n_last + a].fill(1);
            matrix.solve(unit);
            for (std::size_t b = 0; b < n_last; ++b)
                ASSERT_NEAR(inverse[a * n_last + b][7], unit[n - n_last + b][7], 1e-14);
        }
    }
}

TEST(SystemShape, EliminatesTheHubOfAStarLast) {
    std::vector<Link> spokes;
    for (std::uint32_t column = 1; column < 50; ++column) spokes.push_back({0, column});

    EXPECT_EQ(SystemShape(50, spokes, Elimination::least_fill).n_entries(), 50 + 49);
    EXPECT_EQ(SystemShape(50, spokes, Elimination::in_order).n_entries(), 50 * 51 / 2);
}

TEST_P(Sparse, InvertsTheLastColumnsOfACaseDoneByHand) {
    // Eliminating the first column of [2 2 0; 2 4 1; 0 1 1] leaves [2 1; 1 1], whose inverse is [1 −1; −1 2].
    const SystemShape shape(3);
    LaneSystems matrix(shape);
    std::ranges::transform(std::array{2.0, 2.0, 0.0, 4.0, 1.0, 1.0}, matrix.entries().begin(), Doubles::all);
    std::vector<Doubles> inverse(4);

    matrix.factor();
    matrix.invert_last(2, inverse);

    EXPECT_EQ(inverse, (std::vector{Doubles::all(1), Doubles::all(-1), Doubles::all(-1), Doubles::all(2)}));
}

TEST_P(Sparse, LeavesOutADependentColumnInItsLaneAlone) {
    const SystemShape shape(2);
    LaneSystems matrix(shape);
    std::ranges::transform(std::array{1.0, 1.0, 2.0}, matrix.entries().begin(), Doubles::all);
    matrix.entries()[2][5] = 1;
    std::vector x{Doubles::all(3), Doubles::all(4)};

    matrix.factor();
    matrix.solve(x);

    EXPECT_TRUE(matrix.dependent(1, 5));
    EXPECT_FALSE(matrix.dependent(1, 4));
    EXPECT_EQ(matrix.singular(), 1U << 5U);
    EXPECT_EQ(std::pair(x[0][5], x[1][5]), std::pair(3.0, 0.0));
    EXPECT_EQ(std::pair(x[0][4], x[1][4]), std::pair(2.0, 1.0));
}

}  // namespace
}  // namespace spide
