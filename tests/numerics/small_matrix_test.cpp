#include <cmath>
#include <functional>
#include <limits>

#include "matrix_probe.hpp"
#include "numerics/packed.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using probe::Entries;
using probe::Operands;
using probe::Sizes;

// Sizes 2 to 4 are constants, and the larger ones leave each remainder after blocks of 3 and of 4.
constexpr std::size_t max_size = 9;

/// Different in each lane. The diagonal of s dominates, so s is positive definite and well conditioned.
Operands draw_operands(std::size_t n, bool whole_numbers) {
    Stream stream({n}, Purpose::counts);
    const auto draw = [&](std::size_t size) {
        Entries entries(size);
        for (Doubles& entry : entries) {
            for (double& value : entry)
                value = whole_numbers ? std::round(stream.uniform(-9, 9)) : stream.uniform(-9, 9);
        }
        return entries;
    };
    Operands operands{n, draw(n * n), draw(packed_size(n)), draw(n)};
    for (std::size_t a = 0; a < n; ++a) {
        for (double& value : operands.s[packed(a, a)]) value += 20 * static_cast<double>(n);
    }
    return operands;
}

double sum_to(std::size_t n, const std::function<double(std::size_t)>& term) {
    double sum = 0;
    for (std::size_t k = 0; k < n; ++k) sum += term(k);
    return sum;
}

class SmallMatrix : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(SmallMatrix);

TEST_P(SmallMatrix, SumsAndProductsOfWholeNumbersAreExact) {
    for (std::size_t n = 1; n <= max_size; ++n) {
        SCOPED_TRACE(n);
        const Operands in = draw_operands(n, true);

        const auto out = probe::operate(in, Sizes::as_kernels_choose);

        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const auto x = [&](std::size_t a, std::size_t b) { return in.x[a * n + b][lane]; };
            const auto s = [&](std::size_t a, std::size_t b) { return in.s[packed(a, b)][lane]; };
            const auto v = [&](std::size_t a) { return in.v[a][lane]; };
            ASSERT_EQ(out.trace[lane], sum_to(n, [&](std::size_t k) { return x(k, k); }));
            ASSERT_EQ(out.inner[lane],
                      sum_to(n * n, [&](std::size_t k) { return x(k / n, k % n) * s(k / n, k % n); }));
            for (std::size_t i = 0; i < n * n; ++i) {
                const std::size_t a = i / n;
                const std::size_t b = i % n;
                ASSERT_EQ(out.combination[i][lane], (s(a, b) - x(a, b)) * v(0));
                ASSERT_EQ(out.product[i][lane], sum_to(n, [&](std::size_t k) { return x(a, k) * s(k, b); }));
                ASSERT_EQ(out.image[a][lane], sum_to(n, [&](std::size_t k) { return x(a, k) * v(k); }));
                ASSERT_EQ(out.square[i][lane], sum_to(n, [&](std::size_t k) { return s(a, k) * s(k, b); }));
            }
        }
    }
}

/// Whether `inverse` inverts s without the column `left_out`, if there is one, and has zeros in its place.
void expect_inverse(const Operands& in, const Entries& inverse, std::size_t lane, std::size_t left_out,
                    double tolerance) {
    const std::size_t n = in.n;
    for (std::size_t a = 0; a < n; ++a) {
        for (std::size_t b = 0; b < n; ++b) {
            ASSERT_EQ(inverse[a * n + b][lane], inverse[b * n + a][lane]);
            if (a == left_out || b == left_out) {
                ASSERT_EQ(inverse[a * n + b][lane], 0) << "size " << n << ", without column " << left_out;
                continue;
            }
            const double product =
                sum_to(n, [&](std::size_t k) { return in.s[packed(a, k)][lane] * inverse[k * n + b][lane]; });
            ASSERT_NEAR(product, a == b ? 1 : 0, tolerance) << "size " << n;
        }
    }
}

TEST_P(SmallMatrix, TheInverseLeavesOutAnEmptyOrRepeatedColumnInItsLaneAlone) {
    for (std::size_t n = 1; n <= max_size; ++n) {
        // In lane k column k is empty. In the last lane, the last column repeats the first.
        Operands in = draw_operands(n, false);
        constexpr std::size_t last_lane = tile_width - 1;
        for (std::size_t a = 0; a < n; ++a) {
            for (std::size_t k = 0; k < n; ++k) in.s[packed(a, k)][k] = 0;
            in.s[packed(a, n - 1)][last_lane] = in.s[packed(a, 0)][last_lane];
        }

        const Entries inverse = probe::operate(in, Sizes::as_kernels_choose).inverse;

        // The condition number is below 4, so each term of a row times a column is off by a few roundings.
        const double tolerance = 4 * static_cast<double>(n) * std::numeric_limits<double>::epsilon();
        for (std::size_t lane = 0; lane < tile_width; ++lane)
            expect_inverse(in, inverse, lane, lane == last_lane && n > 1 ? n - 1 : lane, tolerance);
    }
}

// Its condition number reaches 10⁸, but each pivot is 1 and so nothing rounds.
TEST_P(SmallMatrix, InvertsPascalsMatrixExactlyAtAnyScale) {
    const auto scale = make_lanes<double>(
        [](std::size_t lane) { return std::ldexp(0x1p-240, 30 * static_cast<int>(lane)); });
    for (std::size_t n = 1; n <= max_size; ++n) {
        Operands in = draw_operands(n, true);
        for (std::size_t a = 0; a < n; ++a) {
            in.s[packed(a, 0)] = scale;
            for (std::size_t b = 1; b <= a; ++b) {
                in.s[packed(a, b)] = make_lanes<double>([&](std::size_t lane) {
                    return in.s[packed(a - 1, b)][lane] + in.s[packed(a, b - 1)][lane];
                });
            }
        }

        const Entries inverse = probe::operate(in, Sizes::as_kernels_choose).inverse;

        for (std::size_t lane = 0; lane < tile_width; ++lane) expect_inverse(in, inverse, lane, n, 0);
    }
}

TEST_P(SmallMatrix, GivesTheSameBitsWithEitherKindOfSizeAndAnyWidth) {
    for (std::size_t n = 1; n <= max_size; ++n) {
        const Operands in = draw_operands(n, false);
        const auto found = probe::operate(in, Sizes::as_kernels_choose);

        const test::ScopedSimdTarget widest(GetParam() == "scalar" ? GetParam() : simd_targets().front());

        EXPECT_TRUE(found == probe::operate(in, Sizes::at_run_time)) << "size " << n;
    }
}

}  // namespace
}  // namespace spide
