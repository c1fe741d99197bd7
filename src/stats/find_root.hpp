#pragma once

#include <boost/math/tools/toms748_solve.hpp>
#include <cstdint>

namespace spide {

/// The root, to about 9 digits, of a function whose sign changes between `low` and `high`.
template <class Function>
[[nodiscard]] double find_root(Function function, double low, double high) {
    std::uintmax_t max_calls = 100;
    const auto [below, above] = boost::math::tools::toms748_solve(
        function, low, high, boost::math::tools::eps_tolerance<double>(32), max_calls);
    return (below + above) / 2;
}

}  // namespace spide
