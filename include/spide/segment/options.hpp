#pragma once

#include <cstddef>
#include <vector>

namespace spide {

/// Raise this with any change that alters a segmentation: it is part of each imaging job's hash.
inline constexpr int segmentation_version = 1;

enum class Weights {
    gaussian,  ///< By distance on the raster alone.
    adaptive,  ///< Also by likeness of the spectra, so that smoothing stops at edges.
};

/// Where SSC puts a pixel so far from every centroid that exp(-Q / 2) is 0 in double precision.
enum class Underflow {
    nearest,   ///< In the class of least Q, like any other pixel.
    upstream,  ///< In the first class, as Cardinal 3.7.7 does. The published study depends on it.
};

/// The defaults are those of Rogers et al. (2026), but for `underflow`.
struct SegmentOptions {
    static constexpr std::size_t usual_ssc_k = 4;
    static constexpr std::size_t usual_skm_k = 7;
    static constexpr std::size_t usual_marker_k = 2;
    static constexpr std::size_t max_k = 100;
    static constexpr int max_r = 10;

    /// The number of clusters; for SSC, at the start. 0 means the method's usual number.
    std::size_t k = 0;
    /// SSC's thresholds on the t statistics. There is one fit for each, in ascending order.
    std::vector<double> s{6, 9, 12, 15};
    /// A pixel's neighbours lie at most this far from it in x and in y.
    int r = 1;
    Weights weights = Weights::adaptive;
    Underflow underflow = Underflow::nearest;
};

}  // namespace spide
