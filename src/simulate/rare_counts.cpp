#include "simulate/rare_counts.hpp"

#include <fmt/format.h>

#include <cmath>
#include <limits>
#include <stdexcept>

#include "spide/stats/special.hpp"

namespace spide {
namespace {

/// Walks up from P(0) = `mass` by P(k + 1) = P(k) · (a + bk) / (k + 1), as Poisson and negative binomial do.
std::uint32_t invert(double mass, double a, double b, double u) {
    std::uint32_t count = 0;
    // The second condition ends the walk where rounding keeps the sum just short of u.
    for (double below = mass; below <= u && below + mass > below; below += mass) {
        mass *= (a + b * count) / (count + 1);
        ++count;
    }
    return count;
}

/// Scale 1, by Marsaglia and Tsang (2000).
double draw_gamma(double shape, Stream& stream) {
    if (shape < 1) {
        const double larger = draw_gamma(shape + 1, stream);
        return larger * std::pow(stream.uniform(), 1 / shape);
    }
    const double d = shape - 1.0 / 3;
    const double c = 1 / std::sqrt(9 * d);
    while (true) {
        const double z = stream.normal();
        const double root = 1 + c * z;
        if (root <= 0) continue;
        const double v = root * root * root;
        const double u = stream.uniform();
        if (u < 1 - 0.0331 * z * z * z * z || std::log(u) < z * z / 2 + d * (1 - v + std::log(v)))
            return d * v;
    }
}

/// By Hörmann's (1993) transformed rejection, PTRS, whose constants hold from a rate of 10.
double draw_poisson(double rate, Stream& stream) {
    if (rate < 10) return invert(std::exp(-rate), rate, 0, stream.uniform());
    const double b = 0.931 + 2.53 * std::sqrt(rate);
    const double a = -0.059 + 0.02483 * b;
    while (true) {
        const double u = stream.uniform() - 0.5;
        const double v = stream.uniform();
        const double margin = 0.5 - std::abs(u);
        const double count = std::floor((2 * a / margin + b) * u + rate + 0.43);
        if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return count;
        if (count < 0 || (margin < 0.013 && v > margin)) continue;
        const double hat = (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
        if (std::log(v * hat) <= count * std::log(rate) - rate - log_gamma(count + 1)) return count;
    }
}

}  // namespace

std::uint32_t invert_negative_binomial(double mean, double psi, double u) {
    const double share = psi * mean / (1 + psi * mean);
    return invert(std::exp(-std::log1p(psi * mean) / psi), share / psi, share, u);
}

std::uint32_t draw_negative_binomial(double mean, double psi, Stream& stream) {
    constexpr double largest = std::numeric_limits<std::uint32_t>::max();
    const double rate = mean * psi * draw_gamma(1 / psi, stream);
    const double count = rate <= 2 * largest ? draw_poisson(rate, stream) : rate;
    if (!(count <= largest)) {
        throw std::range_error(fmt::format(
            "a mean of {:.3g} gave a count above the limit of {}. Lower the means, the effects or the SDs.",
            mean, largest));
    }
    return static_cast<std::uint32_t>(count);
}

}  // namespace spide
