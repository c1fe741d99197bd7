#include "simulate/rare_counts.hpp"

#include <cmath>

namespace spide {

std::uint32_t invert_negative_binomial(double mean, double psi, double u) {
    const double share = psi * mean / (1 + psi * mean);
    double mass = std::exp(-std::log1p(psi * mean) / psi);
    std::uint32_t count = 0;
    // The second condition ends the walk where rounding keeps the sum just short of u.
    for (double below = mass; below <= u && below + mass > below; below += mass) {
        mass *= (share / psi + share * count) / (count + 1);
        ++count;
    }
    return count;
}

}  // namespace spide
