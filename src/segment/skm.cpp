#include "spide/segment/skm.hpp"

#include <algorithm>
#include <cmath>

#include "spide/segment/fastmap.hpp"
#include "spide/segment/kmeans.hpp"

namespace spide {

Labels spatial_kmeans(const Image& image, const Neighbourhoods& neighbourhoods, std::size_t k,
                      Stream& stream) {
    if (image.n_pixels() < 2) return Labels(image.n_pixels());
    FastMap map(image, neighbourhoods);
    while (map.components().size() < std::min(k, image.n_features())) {
        map.add_component(map.find_pivots(stream));
    }
    return kmeans(map.components(), random_starts(map.components(), k, stream));
}

ClassProfiles class_correlations(const Classes& classes) {
    const auto n_pixels = static_cast<double>(classes.labels().size());
    const auto total_squares = classes.total_squares();
    ClassProfiles correlations(classes.n_classes(), std::vector<double>(total_squares.size()));
    for (std::size_t c = 0; c < classes.n_classes(); ++c) {
        const auto size = static_cast<double>(classes.size(c));
        for (std::size_t j = 0; j < total_squares.size(); ++j) {
            const double spread = std::sqrt(total_squares[j] * size * (1 - size / n_pixels));
            if (spread > 0)
                correlations[c][j] = std::clamp(size * classes.deviation(c, j) / spread, -1.0, 1.0);
        }
    }
    return correlations;
}

}  // namespace spide
