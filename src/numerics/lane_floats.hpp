#pragma once

#include <algorithm>
#include <functional>
#include <numeric>

#include "spide/numerics/lanes.hpp"

// Arithmetic lane by lane, for the light work between kernels. The compiler vectorises it.

namespace spide {

template <class Operation>
[[nodiscard]] inline Floats lane_by_lane(const Floats& a, const Floats& b, const Operation& operation) {
    Floats result;
#pragma omp simd
    for (std::size_t lane = 0; lane < tile_width; ++lane) result[lane] = operation(a[lane], b[lane]);
    return result;
}

[[nodiscard]] inline Floats operator+(const Floats& a, const Floats& b) {
    return lane_by_lane(a, b, std::plus{});
}
[[nodiscard]] inline Floats operator-(const Floats& a, const Floats& b) {
    return lane_by_lane(a, b, std::minus{});
}
[[nodiscard]] inline Floats operator*(const Floats& a, const Floats& b) {
    return lane_by_lane(a, b, std::multiplies{});
}
[[nodiscard]] inline Floats operator/(const Floats& a, const Floats& b) {
    return lane_by_lane(a, b, std::divides{});
}
[[nodiscard]] inline Floats operator+(const Floats& a, float b) {
    return lane_by_lane(a, a, [b](float x, float /*same*/) { return x + b; });
}
[[nodiscard]] inline Floats operator*(const Floats& a, float b) {
    return lane_by_lane(a, a, [b](float x, float /*same*/) { return x * b; });
}
inline Floats& operator+=(Floats& sum, const Floats& term) {
    return sum = sum + term;
}
inline Floats& operator-=(Floats& sum, const Floats& term) {
    return sum = sum - term;
}

[[nodiscard]] inline Floats larger_of(const Floats& a, const Floats& b) {
    return lane_by_lane(a, b, [](float x, float y) { return x > y ? x : y; });
}
[[nodiscard]] inline Floats at_least(const Floats& a, float least) {
    return lane_by_lane(a, a, [least](float x, float /*same*/) { return x > least ? x : least; });
}
/// a / b, for a b that is not negative, and is 0 only where a is.
[[nodiscard]] inline Floats ratio_or_zero(const Floats& a, const Floats& b) {
    return a / at_least(b, 1e-30F);
}
/// 1 where the value is positive, and 0 elsewhere.
[[nodiscard]] inline Floats is_positive(const Floats& a) {
    return lane_by_lane(a, a, [](float x, float /*same*/) { return x > 0 ? 1.0F : 0.0F; });
}

/// From the first lane to the last, whatever the CPU's vector width.
[[nodiscard]] inline double total_of(const Floats& lanes) {
    return std::accumulate(lanes.begin(), lanes.end(), 0.0);
}

}  // namespace spide
