#include "spide/segment/methods.hpp"

#include "spide/segment/skm.hpp"
#include "spide/segment/ssc.hpp"

namespace spide {

std::vector<Segmentation> segment(const Image& image, SegmentMethod method, const SegmentOptions& options,
                                  Stream stream, Labels start) {
    const Neighbourhoods neighbourhoods(image, options.r, options.weights);
    const auto cluster = [&](std::size_t usual_k) {
        return spatial_kmeans(image, neighbourhoods, options.k > 0 ? options.k : usual_k, stream);
    };
    if (method == SegmentMethod::skm) {
        const Classes classes(image, cluster(SegmentOptions::usual_skm_k));
        return {{std::nullopt, classes.labels(), class_correlations(classes)}};
    }

    if (start.empty()) start = cluster(SegmentOptions::usual_ssc_k);
    std::vector<Segmentation> fits;
    for (SscFit& fit : shrunken_centroids(image, neighbourhoods, start, options)) {
        fits.push_back({fit.s, std::move(fit.labels), std::move(fit.statistics), fit.converged});
    }
    return fits;
}

Segmentation segment(const Image& image, const Markers& markers, const SegmentOptions& options) {
    const std::size_t k = options.k > 0 ? options.k : SegmentOptions::usual_marker_k;
    const Classes classes(image,
                          brightness_classes(image.pixels(), marker_image(image, markers), k, options.r));
    return {.labels = classes.labels(), .statistics = class_correlations(classes), .from_markers = true};
}

}  // namespace spide
