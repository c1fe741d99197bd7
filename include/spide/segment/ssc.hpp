#pragma once

#include <cstddef>
#include <vector>

#include "spide/data/image.hpp"
#include "spide/segment/classes.hpp"
#include "spide/segment/neighbourhoods.hpp"
#include "spide/segment/options.hpp"

namespace spide {

/// The last pass for one threshold. Its classes are those that entered the pass, so some may have no
/// pixel left in `labels`.
struct SscFit {
    double s = 0;
    Labels labels;
    ClassProfiles statistics;  ///< The t statistics, shrunken towards 0 by s.
    ClassProfiles centroids;
    std::vector<double> pooled_sd;  ///< Of each feature, within the classes.
    /// For each class, each pixel's Q: the squared spatial distance to the centroid, less twice the log
    /// prior.
    std::vector<std::vector<double>> scores;
    std::size_t n_underflows = 0;  ///< Pixels to which SegmentOptions::underflow applied.
    int n_passes = 0;
    bool converged = false;  ///< Whether at most 1% of the labels changed within the 10 passes allowed.
};

/// Spatial shrunken centroids (Bemis et al. 2016) with equal priors, from the given labels. There is one
/// fit for each distinct `options.s`, ascending, and each starts from the labels of the one before.
[[nodiscard]] std::vector<SscFit> shrunken_centroids(const Image& image, const Neighbourhoods& neighbourhoods,
                                                     const Labels& start, const SegmentOptions& options);

}  // namespace spide
