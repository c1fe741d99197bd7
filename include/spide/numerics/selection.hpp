#pragma once

#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

struct RobustSpread {
    float median = 0;
    float mad = 0;  ///< 1.4826 × the median absolute deviation from the median: a normal sample's SD.
};

/// Exact medians by vectorised quickselect, in time linear in the values. Keeps its buffers between calls.
class MedianFinder {
public:
    /// `values` must be finite, and at least one.
    [[nodiscard]] RobustSpread spread(std::span<const float> values);

    /// Of the values that are not 0, or 0 if there are none.
    [[nodiscard]] float median_of_nonzero(std::span<const float> values);

    /// The median plus so many MADs. It may give ∞ in place of a fence that no value passes, which takes half
    /// the time.
    [[nodiscard]] float upper_fence(std::span<const float> values, float n_mads);

private:
    /// For three padded copies of the values. Returns the size of each.
    std::size_t make_room(std::size_t n_values);

    std::vector<Floats> scratch_;
};

}  // namespace spide
