#include "math_probe.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/math_probe.cpp"
#include <hwy/foreach_target.h>

#include "numerics/double_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

FloatVec value_of(probe::FloatFunction function, FloatVec x) {
    switch (function) {
        case probe::FloatFunction::exp:
            return exp(x);
        case probe::FloatFunction::exp_minus_abs:
            return exp_minus_abs(x);
        case probe::FloatFunction::log1p_unit:
            return log1p_unit(x);
        case probe::FloatFunction::log:
            return log(x);
        case probe::FloatFunction::share:
            return logistic(x, exp_minus_abs(x)).share;
        case probe::FloatFunction::rest:
            return logistic(x, exp_minus_abs(x)).rest;
        case probe::FloatFunction::bend:
            break;
    }
    return logistic(x, exp_minus_abs(x)).bend;
}

DoubleVec value_of(probe::DoubleFunction function, DoubleVec x) {
    if (function == probe::DoubleFunction::exp) return exp(x);
    return function == probe::DoubleFunction::log ? log(x) : sin(x);
}

void probe_floats(probe::FloatFunction function, const Floats& x, Floats& y) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step)
        store(value_of(function, load(x, lane)), y, lane);
}

void probe_doubles(probe::DoubleFunction function, const Doubles& x, Doubles& y) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step)
        store(value_of(function, load(x, lane)), y, lane);
}

void probe_log_ratio(const Doubles& a, const Doubles& b, Doubles& y) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step)
        store(log_ratio(load(a, lane), load(b, lane)), y, lane);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(probe_floats);
HWY_EXPORT(probe_doubles);
HWY_EXPORT(probe_log_ratio);

Floats probe::evaluate(FloatFunction function, const Floats& x) {
    Floats y;
    HWY_DYNAMIC_DISPATCH(probe_floats)(function, x, y);
    return y;
}

Doubles probe::evaluate(DoubleFunction function, const Doubles& x) {
    Doubles y;
    HWY_DYNAMIC_DISPATCH(probe_doubles)(function, x, y);
    return y;
}

Doubles probe::log_ratio(const Doubles& a, const Doubles& b) {
    Doubles y;
    HWY_DYNAMIC_DISPATCH(probe_log_ratio)(a, b, y);
    return y;
}

}  // namespace spide
#endif
