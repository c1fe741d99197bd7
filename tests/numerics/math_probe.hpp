#pragma once

#include "spide/numerics/lanes.hpp"

/// The functions of simd_math-inl.hpp and double_math-inl.hpp, on the current SIMD target.
namespace spide::probe {

/// The last three are the members of logistic().
enum class FloatFunction { exp, exp_minus_abs, log1p_unit, log, share, rest, bend };
enum class DoubleFunction { exp, log, sin };

[[nodiscard]] Floats evaluate(FloatFunction function, const Floats& x);
[[nodiscard]] Doubles evaluate(DoubleFunction function, const Doubles& x);
[[nodiscard]] Doubles log_ratio(const Doubles& a, const Doubles& b);

}  // namespace spide::probe
