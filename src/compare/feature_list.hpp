#pragma once

#include <string>
#include <vector>

#include "compare/image_set.hpp"
#include "spectra/mz_list.hpp"
#include "spide/segment/marker.hpp"

namespace spide::compare {

/// The one list of m/z for all files, and the features on it that the user named.
struct FeatureList {
    Binning binning;  ///< The binning that was used, with its defaults filled in.
    MzList list;
    std::vector<std::string> names;
    Markers markers{};
    std::vector<std::size_t> standards{};
    std::string origin{};  ///< For "The features are ...".
};

/// The user's list, or an axis that all files share, or else the bins of all their peaks, each file scaled to
/// the same total. Bins too rare to reach Options::min_pixels in any file are left out. Throws InputError.
[[nodiscard]] FeatureList list_features(const ImageSet& images, const Sheet& sheet, const Options& options);

}  // namespace spide::compare
