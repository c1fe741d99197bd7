#pragma once

#include <vector>

#include "compare/feature_list.hpp"
#include "spide/compare/measurements.hpp"

namespace spide::compare {

/// What a pass over all pixels finds, before anything is normalised.
struct Survey {
    std::vector<FileFacts> files;
    std::vector<SampleFacts> samples;
    /// For each feature, the files in which it reaches Options::min_pixels.
    std::vector<std::size_t> n_files_with;
};

/// It also verifies the checksums, and sets the ROIs that come from markers. Throws InputError.
[[nodiscard]] Survey survey_images(ImageSet& images, const FeatureList& features, const Sheet& sheet,
                                   const Options& options);

/// Whether `count` is at least `share` of `n`, and not 0.
[[nodiscard]] inline bool reaches(double count, double share, std::size_t n) {
    return count > 0 && count / static_cast<double>(n) >= share;
}

}  // namespace spide::compare
