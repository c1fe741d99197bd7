#pragma once

#include <span>
#include <vector>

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

private:
    std::vector<float> scratch_;
};

}  // namespace spide
