#pragma once

#include <cstdint>

namespace spide {

/// The least count whose negative-binomial distribution function exceeds `u`. The time grows with the count.
[[nodiscard]] std::uint32_t invert_negative_binomial(double mean, double psi, double u);

}  // namespace spide
