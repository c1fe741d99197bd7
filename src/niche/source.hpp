#pragma once

#include <cstdint>

namespace spide {

/// The kernel is cut off at this many σ.
inline constexpr double kernel_reach = 8;

/// A cell as the centre of a Gaussian kernel.
struct Source {
    double x = 0;
    double y = 0;
    double weight = 0;  ///< The kernel's height.
    std::uint32_t type = 0;
    std::uint32_t cell = 0;
};

}  // namespace spide
