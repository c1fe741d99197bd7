#include "compare/feature_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "spectra/mz_bins.hpp"
#include "spectra/point_sums.hpp"
#include "spide/compare/measurements.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/spectra/ions.hpp"

namespace spide::compare {
namespace {

Binning binning_for(const ImageSet& images, Binning binning) {
    if (binning.tolerance > 0) return binning;
    binning = binning.or_default();
    for (std::size_t file = 0; file < images.files().size() && images.has_profiles(); ++file) {
        const OpenImage image = images.open(file);
        binning.tolerance = std::max(binning.tolerance, profile_tolerance(image.ibd, image.spectra));
    }
    return binning;
}

/// Empty unless all files are continuous, centroided, and on the same m/z values.
std::vector<double> common_axis(const ImageSet& images) {
    if (images.has_profiles()) return {};
    std::vector<double> axis;
    for (std::size_t file = 0; file < images.files().size(); ++file) {
        const OpenImage image = images.open(file);
        const auto is_first = [&](const SpectrumArrays& each) { return each.mz == image.spectra.front().mz; };
        if (!std::ranges::all_of(image.spectra, is_first)) return {};
        SpectrumReader reader = image.reader();
        reader.read(0);
        if (file == 0) axis.assign(reader.mz().begin(), reader.mz().end());
        if (!std::ranges::equal(axis, reader.mz())) return {};
    }
    axis.erase(std::unique(axis.begin(), axis.end()), axis.end());
    std::erase(axis, 0.0);
    return axis;
}

void tally_peaks(const OpenImage& image, MzBins& bins) {
    std::vector<double> axis;
    PointSums totals;
    const auto flush = [&] {
        for (std::size_t i = 0; i < axis.size(); ++i) {
            if (axis[i] == 0 || totals.counts[i] == 0) continue;
            // The sum, unless negative intensities have cancelled it.
            bins.add(axis[i], std::max(totals.sums[i], std::sqrt(totals.squares[i])),
                     static_cast<std::size_t>(totals.counts[i]));
        }
    };
    SpectrumReader reader = image.reader();
    for (std::size_t pixel = 0; pixel < image.pixels.size(); ++pixel) {
        if (reader.read(pixel)) {
            flush();
            axis.assign(reader.mz().begin(), reader.mz().end());
            totals.reset(axis.size());
        }
        totals.add(reader.intensities());
    }
    flush();
}

std::vector<MzBins::Tally> pooled_bins(const ImageSet& images, const Binning& binning) {
    MzBins pooled(binning);
    const std::size_t n_at_once = std::min(thread_count(), max_files_at_once);
    for (std::size_t first = 0; first < images.files().size(); first += n_at_once) {
        std::vector<MzBins> of_files(std::min(n_at_once, images.files().size() - first), MzBins(binning));
        parallel_for(of_files.size(),
                     [&](std::size_t i) { tally_peaks(images.open(first + i), of_files[i]); });
        for (const MzBins& each : of_files) pooled.pool(each);
    }

    // A bin is centred on a peak, so an ion that lies high in some files and low in the others may have two.
    std::vector<MzBins::Tally> bins;
    for (const MzBins::Tally& bin : pooled.close()) {
        if (!bins.empty() && bin.mz() - bins.back().mz() <= binning.reach(bin.mz())) {
            bins.back().add(bin);
        } else {
            bins.push_back(bin);
        }
    }
    return bins;
}

std::vector<double> pooled_list(const ImageSet& images, const Sheet& sheet, const Options& options,
                                const Binning& binning) {
    std::vector<double> named;
    for (const auto* ions : {&options.markers, &options.lowered, &options.standards, &sheet.drawn_from}) {
        for (const std::string& ion : *ions) named.push_back(mz_of(ion).value_or(NAN));
    }
    const auto n_pixels = [](const ImageSet::File& file) { return static_cast<double>(file.pixels.size); };
    const double least =
        options.min_pixels * n_pixels(*std::ranges::min_element(images.files(), {}, n_pixels));

    std::vector<double> mz;
    for (const MzBins::Tally& bin : pooled_bins(images, binning)) {
        const auto is_near = [&](double ion) { return std::abs(ion - bin.mz()) <= binning.reach(ion); };
        if (static_cast<double>(bin.n_peaks) >= least || std::ranges::any_of(named, is_near))
            mz.push_back(bin.mz());
    }
    return mz;
}

}  // namespace

FeatureList list_features(const ImageSet& images, const Sheet& sheet, const Options& options) {
    const Binning binning = binning_for(images, options.binning);
    std::vector<double> mz = options.mz_list;
    std::string origin =
        fmt::format("those of the given list, each with the peaks within {}", binning.text());
    if (mz.empty() && options.binning.tolerance == 0) {
        mz = common_axis(images);
        origin = "the m/z values that all spectra share";
    }
    if (mz.empty()) {
        mz = pooled_list(images, sheet, options, binning);
        origin = fmt::format("the {}peaks of all files, binned to {}", images.has_profiles() ? "picked " : "",
                             binning.text());
    }
    if (mz.empty()) {
        throw InputError(
            fmt::format("{}: no peak recurs within {} in {:g}% of a file's pixels. Widen the tolerance, or "
                        "lower min.pixels{}.",
                        sheet.path.string(), binning.text(), 100 * options.min_pixels,
                        images.has_profiles() ? " or snr" : ""));
    }
    if (mz.size() > max_features) {
        throw InputError(
            fmt::format("{}: there are {} features, and the limit is {}. Widen the tolerance, raise "
                        "min.pixels, or give --mz-list.",
                        sheet.path.string(), mz.size(), max_features));
    }

    FeatureList features{binning, MzList(mz, binning), mz_names(mz)};
    features.markers = {find_ions(features.names, options.markers, binning, "--markers"),
                        find_ions(features.names, options.lowered, binning, "--lowered")};
    features.standards = find_ions(features.names, options.standards, binning, "--set standards");
    features.origin = std::move(origin);
    return features;
}

}  // namespace spide::compare
