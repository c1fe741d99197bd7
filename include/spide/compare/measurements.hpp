#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "spide/compare/options.hpp"
#include "spide/compare/sheet.hpp"
#include "spide/linear/fit.hpp"
#include "spide/segment/thumbnail.hpp"

namespace spide::compare {

inline constexpr std::size_t max_features = 200'000;
/// What lets a feature be tested though some files lack it.
inline constexpr std::string_view options_for_rare = "--set min.pixels=0 --set min.roi=0 --set zeros=counted";

/// Whether a feature goes to the model, and if not, why.
enum class Fate { modelled, marker, standard, excluded, rare_in_a_file, rare_in_an_roi, faint };

[[nodiscard]] std::string_view name_of(Fate fate);

struct ListedFeature {
    std::string name;
    Fate fate = Fate::modelled;
    /// For each cell of the design, the share of its ROIs' pixels that have the feature.
    std::vector<double> detected{};
};

struct FileFacts {
    std::filesystem::path path;
    std::size_t n_pixels = 0;
    std::size_t n_common = 0;  ///< The features that reach Options::min_pixels in it.
    double offset_ppm = 0;     ///< The median, over those, of its m/z less the list's.
    bool is_far_off = false;   ///< Whether that is beyond half the tolerance.
};

struct SampleFacts {
    std::size_t file = 0;
    std::size_t n_pixels = 0;   ///< The pixels in the sample's ROI.
    std::size_t n_dropped = 0;  ///< Those of them that had too little to be normalised by.
    Thumbnail picture{};        ///< The ROI, on the markers or else on the total intensity.
};

struct Note {
    std::string text;
    bool is_warning = false;
};

/// From a table of means, `detected`, `files` and `samples` are empty.
struct Measurements {
    std::vector<ListedFeature> listed{};
    std::vector<std::size_t> modelled{};  ///< Places in `listed`, which are the features of the two tables.
    linear::FeatureTable means{};
    linear::FeatureTable detected{};     ///< The share of each ROI's pixels that have the feature.
    std::vector<FileFacts> files{};      ///< One for each imzML file.
    std::vector<SampleFacts> samples{};  ///< One for each row of the sheet.
    std::vector<Note> notes{};

    [[nodiscard]] const std::string& name(std::size_t feature) const {
        return listed[modelled[feature]].name;
    }
    [[nodiscard]] std::size_t count(Fate fate) const;
    /// The features that were too rare to test, yet far more frequent in one group than in another. The
    /// most uneven is first.
    [[nodiscard]] std::vector<const ListedFeature*> untested_uneven() const;
};

/// What measure_images tells its caller on the way. Either may be empty.
struct Observer {
    /// All that can be checked without reading spectra has been, by the first call.
    std::function<void(std::string_view)> stage{};
    /// For each row of the sheet, on any thread: its image's pixels, those of its ROI, and whether it is the
    /// only row of that image.
    std::function<void(std::size_t, std::span<const Pixel>, std::span<const std::size_t>, bool)> roi{};
};

/// Streams the files up to three times, each on one thread, and keeps only sums. The result does not depend
/// on the number of threads. Throws InputError.
[[nodiscard]] Measurements measure_images(const Sheet& sheet, const Options& options,
                                          const Observer& observer = {});

/// From a table with the column `sample` and one for each feature. Throws InputError.
[[nodiscard]] Measurements read_means(const std::filesystem::path& path, const Sheet& sheet,
                                      const Options& options);

}  // namespace spide::compare
