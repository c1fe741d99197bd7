#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "io/image/imzml_binary.hpp"
#include "spide/spectra/peaks.hpp"

namespace spide {

/// Reads and checks spectra one at a time, for one thread. Most files have one m/z axis, which is read once,
/// or repeat it; so the reader says when it changes, and callers keep what they found out about it.
class SpectrumReader {
public:
    /// With `peaks`, the spectra are profiles, and what is given is their peaks.
    SpectrumReader(const IbdFile& ibd, std::span<const SpectrumArrays> spectra,
                   std::optional<PeakOptions> peaks = {})
        : ibd_(ibd), spectra_(spectra), peaks_(peaks) {}

    /// Returns whether mz() has changed, as it has for the first spectrum.
    bool read(std::size_t spectrum);

    /// Ascending.
    [[nodiscard]] std::span<const double> mz() const { return peaks_ ? peak_mz_ : mz_; }
    /// The caller may change them.
    [[nodiscard]] std::span<float> intensities() { return intensities_; }

private:
    bool read_axis(std::size_t spectrum);
    void read_intensities(std::size_t spectrum);

    const IbdFile& ibd_;
    std::span<const SpectrumArrays> spectra_;
    std::optional<PeakOptions> peaks_;

    std::optional<ExternalArray> axis_;  ///< Where mz_ came from.
    std::vector<double> stored_mz_;      ///< The m/z values in the file's order.
    std::vector<double> next_mz_;
    std::vector<std::size_t> order_;  ///< Of the stored points; empty if they ascend.
    std::vector<double> mz_;
    std::vector<double> peak_mz_;
    std::vector<float> intensities_;
};

/// The tolerance that suits the peaks of these profile spectra, in ppm.
[[nodiscard]] double profile_tolerance(const IbdFile& ibd, std::span<const SpectrumArrays> spectra);

}  // namespace spide
