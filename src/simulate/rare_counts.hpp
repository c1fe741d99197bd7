#pragma once

#include <cstdint>

#include "spide/numerics/random.hpp"

namespace spide {

/// The least count whose negative-binomial distribution function exceeds `u`. The time grows with the count.
[[nodiscard]] std::uint32_t invert_negative_binomial(double mean, double psi, double u);

/// A negative-binomial count in a time that does not grow with the mean, as a Poisson count with a gamma
/// rate. Throws std::range_error for a count above 2³² − 1, rather than clip it.
[[nodiscard]] std::uint32_t draw_negative_binomial(double mean, double psi, Stream& stream);

}  // namespace spide
