#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spide {

/// The mean of the field, and of a feature without effects.
inline constexpr double base_intensity = 80;
/// The field's scale under FieldScale::pictured.
inline constexpr double pictured_scale = 35;

/// The autocorrelated field that all the features of an image share: `coarse` times `scale`, smoothed with
/// a Gaussian window, plus a little of `fine`; then standardised, scaled again and cut off at 0. The three
/// hold a value for each pixel, in columns of `height`; `coarse` and `fine` are standard normal.
[[nodiscard]] std::vector<double> shared_field(std::size_t height, std::span<const double> scale,
                                               std::span<const double> coarse, std::span<const double> fine);

}  // namespace spide
