#pragma once

namespace spide {

/// log |Γ(x)|. Unlike std::lgamma it writes no global, so threads may share it.
[[nodiscard]] double log_gamma(double x);

/// The first and second derivatives of log Γ.
[[nodiscard]] double digamma(double x);
[[nodiscard]] double trigamma(double x);

}  // namespace spide
