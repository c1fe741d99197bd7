#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "spide/data/image.hpp"
#include "spide/spectra/binning.hpp"
#include "spide/spectra/peaks.hpp"

namespace spide {

struct ImzmlImage {
    Image image;                     ///< Pixels in the file's order; features named by their m/z.
    std::optional<Binning> binning;  ///< As applied, if the spectra were binned.
    bool peaks_picked = false;
};

/// By its extension, in any letter case.
[[nodiscard]] bool is_imzml(const std::filesystem::path& path);

/// The binary file that belongs to an imzML file.
[[nodiscard]] std::filesystem::path ibd_path(const std::filesystem::path& imzml);

/// Reads imzML 1.1 (Schramm et al. 2012): continuous or processed, zlib-compressed or not. Profile spectra
/// that share no m/z axis become peaks, as do any that `peaks` calls profiles.
/// Throws InputError unless the .ibd has the header's UUID and checksum and holds every array whole.
[[nodiscard]] ImzmlImage read_imzml(const std::filesystem::path& path, const Binning& binning = {},
                                    const PeakOptions& peaks = {});

struct ImzmlLayout {
    std::span<const double> mz{};  ///< Of each feature. If it is empty, feature j, from 1, gets the m/z j.
    bool processed = false;        ///< Each spectrum has m/z values of its own, and no zeros.
};

/// Writes centroided imzML and its .ibd, replacing both. Positions must count from 1.
void write_imzml(const std::filesystem::path& path, const Image& image, const ImzmlLayout& layout = {});

}  // namespace spide
