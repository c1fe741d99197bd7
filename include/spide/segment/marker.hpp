#pragma once

#include <cstddef>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/segment/classes.hpp"

namespace spide {

/// Features, named beforehand, that mark a region. At least one list is not empty.
struct Markers {
    std::vector<std::size_t> raised;   ///< Higher in the region.
    std::vector<std::size_t> lowered;  ///< Lower in it.
};

/// Splits the image in two by the mean of the raised markers less the mean of the lowered ones: k-means,
/// started at the least and the greatest value. Class 0 is the brighter, and all of a constant image.
[[nodiscard]] Labels segment_by_markers(const Image& image, const Markers& markers);

}  // namespace spide
