#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "spide/segment/options.hpp"
#include "spide/spectra/binning.hpp"
#include "spide/spectra/peaks.hpp"

/// The analysis of an imaging study: from a sheet and imzML files to one mean for each ROI and feature, and
/// from those to contrasts. docs/compare.md has the steps.
namespace spide::compare {

enum class RoiSource { mask, whole, markers };

/// What each pixel's spectrum is divided by.
enum class Normalise {
    balanced,  ///< As `median`. Then each sample is scaled so that its typical ion agrees with the others'.
    median,    ///< The median of its values that are not 0.
    tic,       ///< The sum of its values: the total ion current.
    rms,
    standards,  ///< The mean of Options::standards.
    none,
};

/// How a pixel without the feature enters its mean.
enum class Zeros { missing, counted };

enum class Scale { raw, log2 };

/// Features whose mean and SD over the ROIs' pixels are both in the lowest quarter.
enum class Faint { keep, drop };

/// The defaults are those of Rogers et al. (2026), where they give one, but for `normalise`. Ions are named
/// as for find_ion.
struct Options {
    RoiSource roi = RoiSource::whole;
    /// Higher and lower in the ROI. They are never tested, whatever `roi` is.
    std::vector<std::string> markers{};
    std::vector<std::string> lowered{};
    /// The ROI is so many of the `k` brightness_classes.
    std::size_t brightest = 1;
    std::size_t k = SegmentOptions::usual_marker_k;
    int r = 1;

    PeakOptions peaks{};
    Binning binning{};
    std::vector<double> mz_list{};  ///< Ascending strictly. If it is empty, the files' peaks give one.

    /// A feature must be in this share of the pixels of every file, and then of every ROI.
    double min_pixels = 0.05;
    double min_roi = 0.25;
    Faint faint = Faint::keep;
    std::vector<std::string> exclude{};    ///< Not tested, such as the markers' isotopes.
    std::vector<std::string> standards{};  ///< Not tested, and no part of a median, sum or RMS.

    Normalise normalise = Normalise::balanced;
    Zeros zeros = Zeros::missing;
    Scale scale = Scale::raw;

    double fdr = 0.05;
    /// For the subjects needed: the power, and the unchanged features for each changed one.
    double power = 0.9;
    double nulls = 9;
};

}  // namespace spide::compare
