#include "spide/numerics/lane_matrix.hpp"

#include "support/simd_targets.hpp"

namespace spide {
namespace {

/// The given entries, row after row, times 1 + the lane.
LaneMatrix matrix_of(std::size_t n_rows, const std::vector<double>& entries) {
    LaneMatrix matrix(n_rows, entries.size() / n_rows);
    for (std::size_t i = 0; i < entries.size(); ++i) {
        matrix(0, i) =
            make_lanes<double>([&](std::size_t lane) { return entries[i] * static_cast<double>(1 + lane); });
    }
    return matrix;
}

std::vector<double> lane_of(const LaneMatrix& matrix, std::size_t lane) {
    std::vector<double> entries;
    for (std::size_t i = 0; i < matrix.n_rows() * matrix.n_columns(); ++i)
        entries.push_back(matrix(0, i)[lane]);
    return entries;
}

class SmallMatrices : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(SmallMatrices);

TEST_P(SmallMatrices, ArithmeticEqualsCasesDoneByHand) {
    const LaneMatrix a = matrix_of(2, {1, 2, 3, 4, 5, 6});
    const LaneMatrix b = matrix_of(2, {2, 1, 1, 1});

    EXPECT_EQ(lane_of(b * a, 9), (std::vector<double>{600, 900, 1200, 500, 700, 900}));
    EXPECT_EQ(lane_of(a * a.transposed() - b, 0), (std::vector<double>{12, 31, 31, 76}));
    EXPECT_EQ(lane_of(b + b, 1), (std::vector<double>{8, 4, 4, 4}));
    EXPECT_EQ(lane_of(b.inverse(), 15), (std::vector{0.0625, -0.0625, -0.0625, 0.125}));
    EXPECT_EQ(inner(a, a)[9], 9100);
}

}  // namespace
}  // namespace spide
