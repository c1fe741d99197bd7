#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spide {

enum class SpectrumType {
    declared,  ///< Whatever the file says; of a file, that it says nothing.
    centroid,
    profile,
};

enum class Smoothing {
    none,
    gaussian,  ///< Over 9 points, with an SD of 2. The end values repeat.
};

enum class Baseline {
    none,
    median,  ///< Of 101 points, cut at the ends. What falls below it becomes 0.
};

/// How profile spectra become peaks. The steps are those of Cardinal 3.7.7, with the values of Rogers et al.
/// (2026).
struct PeakOptions {
    SpectrumType spectra = SpectrumType::declared;
    Smoothing smoothing = Smoothing::none;
    Baseline baseline = Baseline::none;
    /// The least height over the noise, which is the mean of |x − d|, d being the mean first difference.
    double snr = 5;

    friend bool operator==(const PeakOptions&, const PeakOptions&) = default;
    /// Whether anything is set that only a profile has use for.
    [[nodiscard]] bool tunes_picking() const { return *this != PeakOptions{spectra}; }
};

struct Peak {
    std::size_t point = 0;
    /// The top of the parabola through the point and its neighbours, so that it does not move with the axis.
    double mz = 0;
    double height = 0;
};

/// A peak exceeds the two points before it and is not below the two after. `mz` ascends.
[[nodiscard]] std::vector<Peak> pick_peaks(std::span<const double> mz, std::span<const float> intensities,
                                           const PeakOptions& options);

/// The median distance between neighbouring points, in ppm; 0 if there are too few for a peak.
[[nodiscard]] double point_spacing(std::span<const double> mz);

}  // namespace spide
