#pragma once

#include <optional>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/numerics/random.hpp"
#include "spide/segment/classes.hpp"
#include "spide/segment/marker.hpp"
#include "spide/segment/options.hpp"

namespace spide {

enum class SegmentMethod { ssc, skm };

/// One fit of any method.
struct Segmentation {
    std::optional<double> s{};  ///< SSC's threshold.
    Labels labels;
    /// What top features are ranked by: SSC's shrunken t, or else correlations.
    ClassProfiles statistics{};
    /// False if SSC reached its limit of passes. SKM's single start is taken as it ends.
    bool converged = true;
    bool from_markers = false;
};

/// From the weights on: one fit for SKM, and one for each s for SSC. SSC starts from `start`, or if that
/// is empty from SKM.
[[nodiscard]] std::vector<Segmentation> segment(const Image& image, SegmentMethod method,
                                                const SegmentOptions& options, Stream stream,
                                                Labels start = {});

/// By brightness_classes, without those that are empty.
[[nodiscard]] Segmentation segment(const Image& image, const Markers& markers, const SegmentOptions& options);

}  // namespace spide
