// What `spide segment` and `spide compare` take after --set.

#include <fmt/format.h>

#include <algorithm>

#include "spide/error.hpp"
#include "study/image/domain.hpp"
#include "study/image/settings.hpp"
#include "study/parameters/placement.hpp"

namespace spide::study {
namespace {

const Fields<Binning>& tolerance_fields() {
    static const Fields<Binning> fields{
        {"tolerance", &Binning::tolerance, {0, 1e5}, "Of m/z bins; 0 keeps a shared axis, or else is 10 ppm"},
        {"units", &Binning::units, {"ppm", "mz"}, "Of the tolerance"},
    };
    return fields;
}

const Fields<Binning>& rare_bin_fields() {
    static const Fields<Binning> fields{{"min.peaks",
                                         &Binning::min_peaks,
                                         {1, 1e9},
                                         "A bin with fewer peaks in the whole image is left out"}};
    return fields;
}

const Fields<PeakOptions>& peak_fields() {
    using P = PeakOptions;
    static const Fields<P> fields{
        {"spectra", &P::spectra, {"declared", "centroid", "profile"}, "What imzML spectra are"},
        {"smoothing", &P::smoothing, {"none", "gaussian"}, "Of profile spectra"},
        {"baseline", &P::baseline, {"none", "median"}, "To subtract from profile spectra"},
        {"snr", &P::snr, {0, 1e6}, "Least height of a profile's peak, over the noise"},
    };
    return fields;
}

const Fields<SegmentSettings>& output_fields() {
    static const Fields<SegmentSettings> fields{
        {"top", &SegmentSettings::top, {1, 1e9}, "Pairs of feature and class to list for each fit"}};
    return fields;
}

const Fields<compare::Options>& compare_fields() {
    using O = compare::Options;
    static const Fields<O> fields{
        {"normalise",
         &O::normalise,
         {"balanced", "median", "tic", "rms", "standards", "none"},
         "Each pixel's divisor"},
        {"zeros", &O::zeros, {"missing", "counted"}, "Pixels that lack an ion, in its mean"},
        {"scale", &O::scale, {"raw", "log2"}, "Of the means that are tested"},
        {"min.pixels", &O::min_pixels, {0, 1}, "Share of every file's pixels that must have a feature"},
        {"min.roi", &O::min_roi, {0, 1}, "The same of every ROI"},
        {"faint", &O::faint, {"keep", "drop"}, "Features in the lowest quarter of both mean and SD"},
        {"exclude", &O::exclude, "Ions not to test, such as the markers' isotopes"},
        {"standards", &O::standards, "Ions that were added; not tested"},
        {"k", &O::k, {2, SegmentOptions::max_k}, "Classes of the markers' brightness"},
        {"brightest", &O::brightest, {1, SegmentOptions::max_k - 1}, "How many of them make the ROI"},
        {"r", &O::r, {0, SegmentOptions::max_r}, "Radius over which the markers are smoothed"},
        {"power", &O::power, {0.5, 0.999}, "For the subjects needed"},
        {"nulls", &O::nulls, {0, 1e6}, "For them too: unchanged features for each changed one"},
    };
    return fields;
}

std::vector<Parameter> segment_parameters() {
    const std::vector<Parameter> init{{"init", "A CSV file of x, y and label for SSC to start from",
                                       ValueType::names, std::string("FILE")}};
    std::vector<Parameter> all = concatenated({segment_fields().parameters(), init,
                                               output_fields().parameters(), tolerance_fields().parameters(),
                                               rare_bin_fields().parameters(), peak_fields().parameters()});
    std::ranges::find(all, "k", &Parameter::name)->help =
        "Classes; 0 means 2 for marker, 4 for ssc, 7 for skm";
    return all;
}

std::vector<Parameter> compare_parameters() {
    return concatenated(
        {compare_fields().parameters(), tolerance_fields().parameters(), peak_fields().parameters()});
}

Binning binning_of(const Settings& settings) {
    Binning binning = tolerance_fields().build(settings);
    binning.min_peaks = rare_bin_fields().build(settings).min_peaks;
    if (binning.units == MzUnits::mz && !settings.contains("tolerance")) {
        throw InputError("--set units=mz has no default tolerance. Add one, such as --set tolerance=0.01.");
    }
    if (binning.tolerance < Binning::min_tolerance &&
        (binning.tolerance > 0 || binning.units == MzUnits::mz)) {
        throw InputError(fmt::format("--set tolerance: it is {}. Give at least {}.", binning.tolerance,
                                     Binning::min_tolerance));
    }
    return binning;
}

void refuse_any(const Settings& settings, const Names& keys, std::string_view reason) {
    for (const std::string_view key : keys) {
        if (settings.contains(key)) throw InputError(fmt::format("--set {}: {}. Leave it out.", key, reason));
    }
}

}  // namespace
}  // namespace spide::study

namespace spide {

using namespace study;

SegmentSettings parse_segment_settings(std::string_view method, std::span<const std::string> assignments) {
    const std::vector<Parameter> parameters = segment_parameters();
    const Settings settings = parse_assignments(assignments, parameters, "setting");
    if (find_name(method, Names{"marker"})) {
        refuse_any(settings, {"s", "weights", "underflow"}, "the marker method ignores it");
    } else {
        refuse_ignored(image_domain(), method, settings);
    }
    SegmentSettings result = output_fields().build(settings);
    result.options = segment_fields().build(settings);
    result.binning = binning_of(settings);
    result.peaks = peak_fields().build(settings);
    // A path is taken as typed, not as a list to be split at its commas.
    for (const std::string& assignment : assignments) {
        if (!parse_assignments({&assignment, 1}, parameters, "setting").contains("init")) continue;
        result.init = assignment.substr(assignment.find('=') + 1);
        if (result.init.empty()) throw InputError("--set init: name a file, or leave it out.");
    }
    return result;
}

compare::Options parse_compare_settings(std::span<const std::string> assignments, compare::RoiSource roi,
                                        bool from_means) {
    const Settings settings = parse_assignments(assignments, compare_parameters(), "setting");
    if (from_means) {
        refuse_any(settings,
                   joined({"normalise", "zeros", "min.pixels", "min.roi", "faint"},
                          names_of(peak_fields().parameters())),
                   "with --means no image is read");
    }
    if (roi != compare::RoiSource::markers)
        refuse_any(settings, {"k", "brightest", "r"}, "it is for ROIs that are drawn from markers");

    compare::Options options = compare_fields().build(settings);
    options.roi = roi;
    options.binning = binning_of(settings);
    options.peaks = peak_fields().build(settings);
    if (options.brightest >= options.k) {
        throw InputError(fmt::format("--set brightest: {} of {} classes would be the whole image. Raise k.",
                                     options.brightest, options.k));
    }
    if (options.normalise == compare::Normalise::standards && options.standards.empty())
        throw InputError("--set normalise=standards needs their m/z. Add --set standards=MZ,...");
    return options;
}

std::string describe_segment_settings() {
    return describe(segment_parameters());
}

std::string describe_compare_settings() {
    return describe(compare_parameters());
}

}  // namespace spide
