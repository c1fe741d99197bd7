#pragma once

#include <span>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// In lowess, scaled distances up to the first have weight 1, and those past the second have none.
inline constexpr double flat_within = 0.001;
inline constexpr double zero_beyond = 0.999;

/// Sixteen points of a scatter plot; those past the last have weight 0.
struct PointGroup {
    Doubles x;
    Doubles y;
    Doubles weight;
};

/// Sums for a weighted straight line, with d = x − centre.
struct LineSums {
    double w;
    double wd;
    double wdd;
    double wy;
    double wdy;
};

/// w is a point's own weight times the tricube of |d| / radius. A radius of 0 takes the points at the centre.
[[nodiscard]] LineSums tricube_sums(std::span<const PointGroup> groups, double centre, double radius);

}  // namespace spide
