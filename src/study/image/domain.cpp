#include "study/image/domain.hpp"

#include <algorithm>
#include <cmath>

#include "spide/simulate/image.hpp"
#include "study/image/job.hpp"
#include "study/image/settings.hpp"

namespace spide::study {
namespace {

void check_image_task(const Task& task) {
    const MarkerCounts markers = marker_fields().build(task.options);
    const ImageParameters parameters = image_fields().build(task.data);
    if (markers.raised + markers.lowered == 0) {
        throw InputError("markers.raised and markers.lowered are both 0. Ask for at least one marker.");
    }
    if (const std::size_t most = n_raised_features(parameters);
        std::max(markers.raised, markers.lowered) > most) {
        throw InputError(
            fmt::format("of {} features, {} are raised in the ROI and as many lowered, so "
                        "markers.raised and markers.lowered can be at most that.",
                        parameters.n_features, most));
    }
}

Demand image_demand(const Task& task) {
    const ImageParameters parameters = image_fields().build(task.data);
    const SegmentOptions options = segment_fields().build(task.options);
    const auto n_pixels = static_cast<double>(parameters.width * parameters.height);
    const auto n_features = static_cast<double>(parameters.n_features);
    const double window = std::pow(2 * options.r + 1, 2);

    // In passes over an image, of which a FastMap component takes about five and an SSC fit about ten.
    double passes = 4;
    double bytes_per_pixel = 4 * n_features + 100;
    if (const std::string_view method = task.method->name; method == "ssc" || method == "skm") {
        const std::size_t usual_k =
            method == "ssc" ? SegmentOptions::usual_ssc_k : SegmentOptions::usual_skm_k;
        const auto k = static_cast<double>(options.k > 0 ? options.k : usual_k);
        const auto n_fits = static_cast<double>(method == "ssc" ? options.s.size() : 0);
        passes += window / 4 + 5 * k + 10 * n_fits;
        bytes_per_pixel += 24 * window + 8 * (30 + k * (2 + n_fits));
    }
    return {n_image_samples * passes * n_pixels * (n_features + 50 * window) * 2e-10,
            n_pixels * bytes_per_pixel};
}

/// Time is close to linear in the pixels, and fewer features would leave too few markers.
Settings shrink_image(const Settings& data, double share) {
    const ImageParameters parameters = image_fields().build(data);
    const auto scaled = [&](std::size_t side) {
        return std::max<double>(ImageParameters::min_size,
                                std::floor(static_cast<double>(side) * std::sqrt(share)));
    };
    return overlaid(data, {{"width", scaled(parameters.width)}, {"height", scaled(parameters.height)}});
}

}  // namespace

const Domain& image_domain() {
    static const std::vector<Parameter> options =
        concatenated({segment_fields().parameters(), marker_fields().parameters()});
    const auto of_segmentation = [] { return names_of(segment_fields().parameters()); };
    const auto of_markers = [] { return names_of(marker_fields().parameters()); };
    static const Domain domain{
        .name = "image",
        .simulator_version = image_simulator_version,
        .data = image_fields().parameters(),
        .options = options,
        .test_options = {},
        .methods = {{"oracle", segmentation_version, names_of(options)},
                    {"ssc", segmentation_version, of_markers(), "skm"},
                    {"skm", segmentation_version, joined(of_markers(), {"s", "underflow"}), "ssc"},
                    {"marker", segmentation_version, of_segmentation()}},
        .check = check_image_task,
        .demand = image_demand,
        .shrink = shrink_image,
        .run = run_image_job};
    return domain;
}

}  // namespace spide::study
