// The error bounds that simd_math-inl.hpp and double_math-inl.hpp state, against the C library's long double.

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <numbers>

#include "math_probe.hpp"
#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using probe::DoubleFunction;
using probe::FloatFunction;
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

constexpr std::size_t n_points = 1 << 16;

/// Points from `low` to `high`, where 0 ≤ low, with both ends: half of them even in value, and half even in
/// their bits, so that each power of 2 has its share.
template <class T>
std::vector<T> points(T low, T high) {
    using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
    const Bits first = std::bit_cast<Bits>(low);
    const Bits last = std::bit_cast<Bits>(high);
    Stream stream({1}, Purpose::counts);
    std::vector<T> x{low, high};
    while (x.size() < n_points) {
        const std::uint64_t upper = stream.bits();
        const std::uint64_t word = upper << 32 | stream.bits();
        x.push_back(static_cast<T>(stream.uniform(low, high)));
        x.push_back(std::bit_cast<T>(static_cast<Bits>(first + word % (last - first))));
    }
    return x;
}

template <class T>
std::vector<T> with_negatives(std::vector<T> x) {
    for (std::size_t i = 0, n = x.size(); i < n; ++i) x.push_back(-x[i]);
    return x;
}

/// The distance between neighbouring numbers of type T at `exact`.
template <class T>
Exact last_place(Exact exact) {
    const int exponent = std::max(std::ilogb(exact), std::numeric_limits<T>::min_exponent - 1);
    return std::ldexp(Exact{std::numeric_limits<T>::epsilon()}, exponent);
}

testing::AssertionResult is_within(Exact found, Exact exact, Exact allowed) {
    if (std::abs(found - exact) <= allowed) return testing::AssertionSuccess();
    return testing::AssertionFailure() << found << " for " << exact << " is off by "
                                       << std::abs(found - exact) / allowed << " times the bound";
}

/// `allowed(x, exact)` is the bound on the absolute error.
template <class Function, class T>
void expect_error(Function function, const std::vector<T>& x, Exact (*exact)(Exact),
                  const std::function<Exact(Exact, Exact)>& allowed) {
    for (std::size_t first = 0; first < x.size(); first += tile_width) {
        const auto in = make_lanes<T>([&](std::size_t lane) { return x.at(first + lane); });
        const auto out = probe::evaluate(function, in);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            const Exact value = exact(in[lane]);
            ASSERT_TRUE(is_within(out[lane], value, allowed(in[lane], value))) << "at " << in[lane];
        }
    }
}

template <class T>
auto units(Exact n) {
    return [n](Exact /*x*/, Exact exact) { return n * last_place<T>(exact); };
}

class SimdMath : public test::EachTarget {
protected:
    /// The bound of the single-precision exp, and `more` units.
    [[nodiscard]] auto units_of_exp(Exact more = 0) const {
        return [this, more](Exact x, Exact exact) {
            const Exact fused = std::abs(x) <= 20 ? 3 : 6;
            return ((fuses ? fused : 3 + std::abs(x)) + more) * last_place<float>(exact);
        };
    }

    const bool fuses = GetParam() != "scalar";
};
SPIDE_TEST_EACH_TARGET(SimdMath);

TEST_P(SimdMath, FloatExpKeepsItsBound) {
    const auto x = with_negatives(points(0.0F, 87.0F));

    expect_error(FloatFunction::exp, x, ::expl, units_of_exp());
    expect_error(
        FloatFunction::exp_minus_abs, x, [](Exact a) { return std::exp(-std::abs(a)); }, units_of_exp());
}

TEST_P(SimdMath, FloatLog1pKeepsItsBound) {
    expect_error(FloatFunction::log1p_unit, points(0.0F, 1.0F), ::log1pl, units<float>(fuses ? 3 : 4));
}

TEST_P(SimdMath, FloatLogKeepsItsBound) {
    using Limits = std::numeric_limits<float>;
    const auto allowed = [](Exact /*x*/, Exact exact) { return 2e-7L * std::max(1.0L, std::abs(exact)); };

    expect_error(FloatFunction::log, points(Limits::min(), Limits::max()), ::logl, allowed);
    expect_error(FloatFunction::log, points(0.25F, 4.0F), ::logl, allowed);
}

TEST_P(SimdMath, LogisticNeitherOverflowsNorCancels) {
    const auto x = with_negatives(points(0.0F, 87.0F));

    expect_error(
        FloatFunction::share, x, [](Exact a) { return 1 / (1 + std::exp(-a)); }, units_of_exp(3));
    expect_error(
        FloatFunction::rest, x, [](Exact a) { return 1 / (1 + std::exp(a)); }, units_of_exp(3));
    expect_error(
        FloatFunction::bend, x, [](Exact a) { return std::log1p(std::exp(-std::abs(a))); }, units_of_exp(3));
}

TEST_P(SimdMath, DoubleExpKeepsItsBound) {
    expect_error(DoubleFunction::exp, with_negatives(points(0.0, 700.0)), ::expl, units<double>(3));
}

TEST_P(SimdMath, DoubleLogKeepsItsBoundEvenNearOne) {
    using Limits = std::numeric_limits<double>;

    for (const auto& x :
         {points(Limits::min(), Limits::max()), points(0.25, 4.0), points(1 - 1e-12, 1 + 1e-12)})
        expect_error(DoubleFunction::log, x, ::logl, units<double>(4));
}

TEST_P(SimdMath, DoubleSinKeepsItsBound) {
    expect_error(DoubleFunction::sin, with_negatives(points(0.0, std::numbers::pi / 2)), ::sinl,
                 units<double>(6));
}

TEST_P(SimdMath, LogRatioKeepsItsBoundEvenForNeighbours) {
    const auto denominators = points(0x1p-1021, 0x1p1022);
    Stream stream({2}, Purpose::counts);

    for (const double largest_log : {1e-15, 1e-6, 1.0, 700.0}) {
        for (std::size_t first = 0; first < n_points; first += tile_width) {
            const auto b = make_lanes<double>([&](std::size_t lane) { return denominators[first + lane]; });
            const auto a = make_lanes<double>([&](std::size_t lane) {
                return std::clamp(b[lane] * std::exp(stream.uniform(-largest_log, largest_log)),
                                  std::numeric_limits<double>::min(), std::numeric_limits<double>::max());
            });
            const Doubles found = probe::log_ratio(a, b);
            for (std::size_t lane = 0; lane < tile_width; ++lane) {
                // Near 1 the ratio itself would round too much, even in long double.
                const Exact excess = (Exact{a[lane]} - b[lane]) / b[lane];
                const Exact exact = excess > -0.5L ? std::log1p(excess) : std::log(Exact{a[lane]} / b[lane]);
                ASSERT_TRUE(is_within(found[lane], exact, 4 * last_place<double>(exact)))
                    << "at " << a[lane] << " / " << b[lane];
            }
        }
    }
}

}  // namespace
}  // namespace spide
