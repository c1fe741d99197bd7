#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "io/image/imzml_binary.hpp"
#include "io/image/imzml_header.hpp"
#include "io/image/mz_bins.hpp"
#include "spide/error.hpp"
#include "spide/io/imzml.hpp"

namespace spide {
namespace {

constexpr double max_mz = 1e9;

class ImageReader {
public:
    explicit ImageReader(const std::filesystem::path& path)
        : path_(path), header_(read_imzml_header(path)), ibd_(ibd_path(path), header_) {}

    /// The m/z values, if every spectrum has the same ones. Some processed files repeat them.
    std::optional<std::vector<double>> shared_axis() {
        const ExternalArray& first = header_.spectra.front().mz;
        auto axis = ibd_.read(first, 0);
        for (const double mz : axis) check_mz(mz, 0);
        for (std::size_t i = 1; i < header_.spectra.size(); ++i) {
            const ExternalArray& other = header_.spectra[i].mz;
            if (other != first && ibd_.read(other, i) != axis) return std::nullopt;
        }
        return axis;
    }

    Image read_on(const std::vector<double>& axis) {
        Image image = blank_image(axis);
        for (std::size_t i = 0; i < image.n_pixels(); ++i) {
            std::ranges::transform(intensities(i), image.spectrum(i).begin(),
                                   [](double intensity) { return static_cast<float>(intensity); });
        }
        return image;
    }

    Image read_binned(const Binning& binning) {
        MzBins bins(binning);
        for_peaks([&](std::size_t /*pixel*/, double mz, double intensity) { bins.add(mz, intensity); });
        Image image = blank_image(bins.close());
        for_peaks([&](std::size_t pixel, double mz, double intensity) {
            if (const auto bin = bins.bin_of(mz))
                image.spectrum(pixel)[*bin] += static_cast<float>(intensity);
        });
        return image;
    }

private:
    void check_mz(double mz, std::size_t spectrum) const {
        if (mz >= 0 && mz <= max_mz) return;
        ibd_.fail(spectrum, fmt::format("it has the m/z {}. Export the image again.", mz));
    }

    std::vector<double> intensities(std::size_t spectrum) {
        auto values = ibd_.read(header_.spectra[spectrum].intensities, spectrum);
        for (const double value : values) {
            if (std::abs(value) <= max_intensity) continue;
            ibd_.fail(spectrum,
                      fmt::format("it has the intensity {}, and only numbers up to {:g} are allowed. "
                                  "Export the image again without it.",
                                  value, max_intensity));
        }
        return values;
    }

    template <class Visit>
    void for_peaks(const Visit& visit) {
        for (std::size_t i = 0; i < header_.spectra.size(); ++i) {
            const auto mz = ibd_.read(header_.spectra[i].mz, i);
            const auto values = intensities(i);
            for (std::size_t n = 0; n < mz.size(); ++n) {
                check_mz(mz[n], i);
                if (mz[n] > 0 && values[n] != 0) visit(i, mz[n], values[n]);
            }
        }
    }

    [[nodiscard]] Image blank_image(const std::vector<double>& mz) const {
        if (mz.empty()) {
            throw InputError(fmt::format(
                "{}: no peaks are left to segment by. Check the export, and min.peaks.", path_.string()));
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

ImzmlImage read_imzml(const std::filesystem::path& path, const Binning& binning) {
    ImageReader reader(path);
    if (binning.tolerance > 0) return {reader.read_binned(binning), binning};
    if (binning.min_peaks <= 1) {
        if (const auto axis = reader.shared_axis()) return {reader.read_on(*axis), std::nullopt};
    }
    const Binning usual{Binning::default_ppm, MzUnits::ppm, binning.min_peaks};
    return {reader.read_binned(usual), usual};
}

}  // namespace spide
