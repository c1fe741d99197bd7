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

}  // namespace spide
