#pragma once

#include "spide/study/image_settings.hpp"
#include "study/parameters/fields.hpp"

namespace spide::study {

/// How many of the features that define the ROI the `marker` arm is told of. Within a group they are all
/// alike, so it takes the first. By default it has a contrast of two.
struct MarkerCounts {
    std::size_t raised = 1;
    std::size_t lowered = 1;
};

[[nodiscard]] const Fields<ImageParameters>& image_fields();
[[nodiscard]] const Fields<SegmentOptions>& segment_fields();
[[nodiscard]] const Fields<MarkerCounts>& marker_fields();

}  // namespace spide::study
