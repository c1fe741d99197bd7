#include "io/image/spectrum_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "spide/spectra/binning.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr double max_mz = 1e9;

template <class Number>
std::vector<Number> in_order(const std::vector<Number>& values, std::span<const std::size_t> order) {
    std::vector<Number> sorted(order.size());
    std::ranges::transform(order, sorted.begin(), [&](std::size_t i) { return values[i]; });
    return sorted;
}

}  // namespace

bool SpectrumReader::read(std::size_t spectrum) {
    const bool is_new = read_axis(spectrum);
    read_intensities(spectrum);
    if (!peaks_) return is_new;

    const std::vector<Peak> peaks = pick_peaks(mz_, intensities_, *peaks_);
    peak_mz_.resize(peaks.size());
    intensities_.resize(peaks.size());
    for (std::size_t i = 0; i < peaks.size(); ++i) {
        peak_mz_[i] = peaks[i].mz;
        intensities_[i] = static_cast<float>(peaks[i].height);
    }
    return true;
}

bool SpectrumReader::read_axis(std::size_t spectrum) {
    const ExternalArray& array = spectra_[spectrum].mz;
    if (axis_ == array) return false;
    ibd_.read(array, spectrum, next_mz_);
    const bool repeats = axis_ && next_mz_.size() == stored_mz_.size() &&
                         (next_mz_.empty() || std::memcmp(next_mz_.data(), stored_mz_.data(),
                                                          next_mz_.size() * sizeof(double)) == 0);
    axis_ = array;
    if (repeats) return false;

    stored_mz_.swap(next_mz_);
    for (const double mz : stored_mz_) {
        if (!(mz >= 0 && mz <= max_mz))
            ibd_.fail(spectrum, fmt::format("it has the m/z {}. Export the image again.", mz));
    }
    if (std::ranges::is_sorted(stored_mz_)) {
        order_.clear();
        mz_ = stored_mz_;
    } else {
        order_ = ascending_order(stored_mz_);
        mz_ = in_order(stored_mz_, order_);
    }
    return true;
}

void SpectrumReader::read_intensities(std::size_t spectrum) {
    ibd_.read(spectra_[spectrum].intensities, spectrum, intensities_);
    const auto is_wrong = [](float value) { return !(std::abs(value) <= static_cast<float>(max_intensity)); };
    // A count, since a search would not be vectorised.
    unsigned n_wrong = 0;
    for (const float value : intensities_) n_wrong += is_wrong(value) ? 1 : 0;
    if (n_wrong > 0) {
        ibd_.fail(spectrum, fmt::format("it has the intensity {}, and only numbers up to {:g} are allowed. "
                                        "Export the image again without it.",
                                        *std::ranges::find_if(intensities_, is_wrong), max_intensity));
    }
    if (!order_.empty()) intensities_ = in_order(intensities_, order_);
}

double profile_tolerance(const IbdFile& ibd, std::span<const SpectrumArrays> spectra) {
    const auto longest =
        std::ranges::max_element(spectra, {}, [](const SpectrumArrays& each) { return each.mz.n_values; });
    SpectrumReader reader(ibd, spectra);
    reader.read(static_cast<std::size_t>(longest - spectra.begin()));
    return std::max(Binning::default_ppm, std::round(point_spacing(reader.mz())));
}

}  // namespace spide
