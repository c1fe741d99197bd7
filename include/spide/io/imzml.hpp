#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>

#include "spide/data/image.hpp"

namespace spide {

enum class MzUnits { ppm, mz };

/// How peaks become features. Bins are centred where the whole image has most intensity, and each takes
/// the peaks within the tolerance that no stronger bin has taken. A pixel's peaks in one bin are added.
struct Binning {
    /// Usual for the high-resolution instruments that write a list of peaks for each pixel.
    static constexpr double default_ppm = 10;
    /// In either unit; far below any instrument's accuracy.
    static constexpr double min_tolerance = 1e-6;

    /// With 0, an m/z axis that all the spectra share is kept, and any others are binned to default_ppm.
    double tolerance = 0;
    MzUnits units = MzUnits::ppm;
    /// Bins with fewer non-zero peaks in the whole image are left out.
    std::size_t min_peaks = 1;
};

struct ImzmlImage {
    Image image;                     ///< Pixels in the file's order; features named by their m/z.
    std::optional<Binning> binning;  ///< As applied, if the spectra were binned.
};

/// By its extension, in any letter case.
[[nodiscard]] bool is_imzml(const std::filesystem::path& path);

/// The binary file that belongs to an imzML file.
[[nodiscard]] std::filesystem::path ibd_path(const std::filesystem::path& imzml);

/// Reads imzML 1.1 (Schramm et al. 2012): continuous or processed, 32- or 64-bit, zlib-compressed or not.
/// Throws InputError unless the .ibd has the header's UUID and checksum and holds every array whole.
[[nodiscard]] ImzmlImage read_imzml(const std::filesystem::path& path, const Binning& binning = {});

/// Writes continuous imzML and its .ibd, replacing both. Feature j, from 1, gets the m/z j.
/// Positions must count from 1.
void write_imzml(const std::filesystem::path& path, const Image& image);

}  // namespace spide
