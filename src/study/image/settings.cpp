#include "study/image/settings.hpp"

#include <fmt/format.h>

#include "spide/error.hpp"
#include "study/image/domain.hpp"
#include "study/parameters/placement.hpp"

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

namespace {

const Fields<Binning>& binning_fields() {
    static const Fields<Binning> fields{
        {"tolerance",
         &Binning::tolerance,
         {0, 1e5},
         "Of imzML's m/z bins; 0 keeps a shared axis, or else is 10 ppm"},
        {"units", &Binning::units, {"ppm", "mz"}, "Of the tolerance"},
        {"min.peaks", &Binning::min_peaks, {1, 1e9}, "A bin with fewer peaks in the whole image is left out"},
    };
    return fields;
}

const Fields<SegmentSettings>& output_fields() {
    static const Fields<SegmentSettings> fields{
        {"top", &SegmentSettings::top, {1, 1e9}, "Pairs of feature and class to list for each fit"}};
    return fields;
}

std::vector<Parameter> segment_parameters() {
    const std::vector<Parameter> init{{"init", "A CSV file of x, y and label for SSC to start from",
                                       ValueType::names, std::string("FILE")}};
    return concatenated(
        {segment_fields().parameters(), init, output_fields().parameters(), binning_fields().parameters()});
}

}  // namespace
}  // namespace spide::study

namespace spide {

using namespace study;

ImageParameters parse_image_parameters(std::span<const std::string> assignments) {
    return image_fields().build(
        parse_assignments(assignments, image_fields().parameters(), "image parameter"));
}

SegmentSettings parse_segment_settings(std::string_view method, std::span<const std::string> assignments) {
    const std::vector<Parameter> parameters = segment_parameters();
    const Settings settings = parse_assignments(assignments, parameters, "setting");
    refuse_ignored(image_domain(), method, settings);
    SegmentSettings result = output_fields().build(settings);
    result.options = segment_fields().build(settings);
    result.binning = binning_fields().build(settings);
    if (result.binning.units == MzUnits::mz && !settings.contains("tolerance")) {
        throw InputError("--set units=mz has no default tolerance. Add one, such as --set tolerance=0.01.");
    }
    if (const double tolerance = result.binning.tolerance;
        tolerance < Binning::min_tolerance && (tolerance > 0 || result.binning.units == MzUnits::mz)) {
        throw InputError(
            fmt::format("--set tolerance: it is {}. Give at least {}.", tolerance, Binning::min_tolerance));
    }
    // A path is taken as typed, not as a list to be split at its commas.
    for (const std::string& assignment : assignments) {
        if (!parse_assignments({&assignment, 1}, parameters, "setting").contains("init")) continue;
        result.init = assignment.substr(assignment.find('=') + 1);
        if (result.init.empty()) throw InputError("--set init: name a file, or leave it out.");
    }
    return result;
}

std::string describe_image_parameters() {
    return describe(image_fields().parameters());
}

std::string describe_segment_settings() {
    return describe(segment_parameters());
}

}  // namespace spide
