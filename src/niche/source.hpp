#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

namespace spide {

/// The kernel is cut off at this many σ.
inline constexpr double kernel_reach = 8;

/// A cell as the centre of a Gaussian kernel, in units of σ from the corner of its section.
struct Source {
    double x = 0;
    double y = 0;
    double weight = 0;  ///< The kernel's height.
    std::uint32_t type = 0;
    std::uint32_t cell = 0;
};

/// A section is cut into bands of this height, each sorted by x. The sources within reach of a few
/// neighbouring cells are then one range in each of a few bands, however sparse the tissue is.
inline constexpr double band_height = 2;

[[nodiscard]] inline double band_of(double y) {
    return std::floor(y / band_height);
}

/// What a section's sources are sorted by.
[[nodiscard]] inline std::pair<double, double> place_of(const Source& source) {
    return {band_of(source.y), source.x};
}

/// Those of a band from `left` up to and including `right`.
[[nodiscard]] inline std::span<const Source> sources_in(std::span<const Source> section, double band,
                                                        double left, double right) {
    return {std::ranges::lower_bound(section, std::pair{band, left}, {}, place_of),
            std::ranges::upper_bound(section, std::pair{band, right}, {}, place_of)};
}

}  // namespace spide
