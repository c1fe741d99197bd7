#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "io/image/spectrum_reader.hpp"
#include "spectra/mz_bins.hpp"
#include "spide/error.hpp"
#include "spide/io/imzml.hpp"

namespace spide {
namespace {

class ImageReader {
public:
    explicit ImageReader(const std::filesystem::path& path)
        : path_(path), header_(read_imzml_header(path)), ibd_(ibd_path(path)) {
        ibd_.check_layout(header_);
        ibd_.check_content(header_.checksums);
    }

    [[nodiscard]] ImzmlImage read(Binning binning, const PeakOptions& peaks) const {
        const bool picks = peaks.spectra == SpectrumType::declared
                               ? header_.type == SpectrumType::profile && !shares_axis()
                               : peaks.spectra == SpectrumType::profile;
        if (binning.tolerance == 0) {
            if (!picks && binning.min_peaks <= 1 && shares_axis()) return {read_points(), std::nullopt};
            binning = binning.or_default();
            if (picks) binning.tolerance = profile_tolerance(ibd_, header_.spectra);
        }
        return {read_binned(binning, picks ? std::optional(peaks) : std::nullopt), binning, picks};
    }

private:
    /// Some processed files repeat one axis.
    [[nodiscard]] bool shares_axis() const {
        SpectrumReader reader(ibd_, header_.spectra);
        reader.read(0);
        for (std::size_t i = 1; i < header_.spectra.size(); ++i) {
            if (header_.spectra[i].mz != header_.spectra.front().mz && reader.read(i)) return false;
        }
        return true;
    }

    [[nodiscard]] Image read_points() const {
        SpectrumReader reader(ibd_, header_.spectra);
        reader.read(0);
        Image image = blank_image(reader.mz());
        for (std::size_t i = 0; i < image.n_pixels(); ++i) {
            if (reader.read(i))
                ibd_.fail(i, "it changed while it was read. Check that nothing is writing it.");
            std::ranges::copy(reader.intensities(), image.spectrum(i).begin());
        }
        return image;
    }

    [[nodiscard]] Image read_binned(const Binning& binning, const std::optional<PeakOptions>& peaks) const {
        MzBins bins(binning);
        for_peaks(peaks, [&](std::size_t /*pixel*/, double mz, float intensity) { bins.add(mz, intensity); });
        std::vector<double> centres;
        for (const MzBins::Tally& bin : bins.close()) centres.push_back(bin.mz());
        Image image = blank_image(centres);
        for_peaks(peaks, [&](std::size_t pixel, double mz, float intensity) {
            if (const auto bin = bins.bin_of(mz)) image.spectrum(pixel)[*bin] += intensity;
        });
        return image;
    }

    template <class Visit>
    void for_peaks(const std::optional<PeakOptions>& peaks, const Visit& visit) const {
        SpectrumReader reader(ibd_, header_.spectra, peaks);
        for (std::size_t i = 0; i < header_.spectra.size(); ++i) {
            reader.read(i);
            const auto mz = reader.mz();
            const auto values = reader.intensities();
            for (std::size_t n = 0; n < mz.size(); ++n) {
                if (mz[n] > 0 && values[n] != 0) visit(i, mz[n], values[n]);
            }
        }
    }

    [[nodiscard]] Image blank_image(std::span<const double> mz) const {
        if (mz.empty()) {
            throw InputError(fmt::format(
                "{}: no peaks are left to segment by. Check the export, snr and min.peaks.", path_.string()));
        }
        std::vector<std::string> names(mz.size());
        std::ranges::transform(mz, names.begin(), [](double value) { return fmt::format("{:.10g}", value); });
        try {
            return {header_.pixels, std::move(names)};
        } catch (const InputError& error) {
            throw InputError(fmt::format("{}: {} A larger tolerance or min.peaks gives fewer features.",
                                         path_.string(), error.what()));
        }
    }

    const std::filesystem::path& path_;
    ImzmlHeader header_;
    IbdFile ibd_;
};

}  // namespace

bool is_imzml(const std::filesystem::path& path) {
    return boost::iequals(path.extension().string(), ".imzML");
}

std::filesystem::path ibd_path(const std::filesystem::path& imzml) {
    return std::filesystem::path(imzml).replace_extension(".ibd");
}

ImzmlImage read_imzml(const std::filesystem::path& path, const Binning& binning, const PeakOptions& peaks) {
    return ImageReader(path).read(binning, peaks);
}

}  // namespace spide
