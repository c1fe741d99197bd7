#include "study/image/settings.hpp"

namespace spide::study {

const Fields<ImageParameters>& image_fields() {
    using P = ImageParameters;
    constexpr Range side{P::min_size, P::max_side};
    constexpr Range effect{0, P::max_effect};
    static const Fields<P> fields{
        {"n_features",
         &P::n_features,
         {P::min_size, P::max_features},
         "Features; their groups scale with it"},
        {"width", &P::width, side, "Pixels along x; the donut scales with the shorter side"},
        {"height", &P::height, side, "Pixels along y"},
        {"effect", &P::effect, effect, "Change that treatment makes to a differential feature in the donut"},
        {"roi_effect", &P::roi_effect, effect,
         "Half the step of an ROI-defining feature at the donut's edge"},
        {"feature_noise", &P::feature_noise, {0, 1e3}, "SD of independent noise in each feature and pixel"},
        {"field_scale", &P::field_scale, {"written", "pictured"}, "Reading of the shared field's scale"},
    };
    return fields;
}

const Fields<SegmentOptions>& segment_fields() {
    using O = SegmentOptions;
    static const Fields<O> fields{
        {"k", &O::k, {0, O::max_k}, "Clusters, or SSC's classes at the start; 0 means 4 for ssc, 7 for skm"},
        {"s", &O::s, {0, 1e6}, "SSC's thresholds on the t statistics, with one fit for each"},
        {"r", &O::r, {0, O::max_r}, "Radius of a pixel's neighbourhood"},
        {"weights", &O::weights, {"gaussian", "adaptive"}, "Weights of the neighbours"},
        {"underflow",
         &O::underflow,
         {"nearest", "upstream"},
         "SSC's rule for pixels far from every centroid"},
    };
    return fields;
}

const Fields<MarkerCounts>& marker_fields() {
    using M = MarkerCounts;
    constexpr Range count{0, ImageParameters::max_features};
    static const Fields<M> fields{
        {"markers.raised", &M::raised, count, "Features raised in the ROI that the marker arm averages"},
        {"markers.lowered", &M::lowered, count, "Features lowered in the ROI, whose mean it subtracts"},
    };
    return fields;
}

}  // namespace spide::study

namespace spide {

ImageParameters parse_image_parameters(std::span<const std::string> assignments) {
    const auto& fields = study::image_fields();
    return fields.build(study::parse_assignments(assignments, fields.parameters(), "image parameter"));
}

std::string describe_image_parameters() {
    return study::describe(study::image_fields().parameters());
}

}  // namespace spide
