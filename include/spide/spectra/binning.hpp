#pragma once

#include <cstddef>
#include <string>

namespace spide {

enum class MzUnits { ppm, mz };

/// How peaks become features. Bins are centred where the whole image has most intensity, and each takes
/// the peaks within the tolerance that no stronger bin has taken. A pixel's peaks in one bin are added.
struct Binning {
    /// Usual for the high-resolution instruments that write a list of peaks for each pixel.
    static constexpr double default_ppm = 10;
    /// In either unit; far below any instrument's accuracy.
    static constexpr double min_tolerance = 1e-6;

    /// With 0, an m/z axis that all the spectra share is kept. Any others are binned to default_ppm, or to
    /// the spacing of a profile's points if that is wider.
    double tolerance = 0;
    MzUnits units = MzUnits::ppm;
    /// Bins with fewer non-zero peaks in the whole image are left out.
    std::size_t min_peaks = 1;

    /// With default_ppm in place of a tolerance of 0.
    [[nodiscard]] Binning or_default() const {
        return tolerance > 0 ? *this : Binning{default_ppm, MzUnits::ppm, min_peaks};
    }
    /// The tolerance at `mz`, in m/z.
    [[nodiscard]] double reach(double mz) const {
        return units == MzUnits::ppm ? 1e-6 * tolerance * mz : tolerance;
    }
    /// Such as "10 ppm".
    [[nodiscard]] std::string text() const;
};

}  // namespace spide
