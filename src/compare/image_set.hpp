#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "compare/shelf.hpp"
#include "io/image/spectrum_reader.hpp"
#include "spide/compare/options.hpp"
#include "spide/compare/sheet.hpp"

namespace spide::compare {

/// Parsing a header or tallying its peaks may take some 100 MB, so only this many files are in hand at once.
inline constexpr std::size_t max_files_at_once = 8;

struct OpenImage {
    IbdFile ibd;
    std::vector<Pixel> pixels;
    std::vector<SpectrumArrays> spectra;
    std::optional<PeakOptions> peaks;

    [[nodiscard]] SpectrumReader reader() const { return {ibd, spectra, peaks}; }
};

/// The distinct files of a sheet, and its rows' ROIs. Each header is parsed once.
class ImageSet {
public:
    struct File {
        std::filesystem::path path;
        std::vector<std::size_t> rows{};  ///< The rows of the sheet that name this file.
        std::vector<Checksum> checksums{};
        Polarity polarity = Polarity::undeclared;
        SpectrumType type = SpectrumType::declared;
        Shelf::Place<Pixel> pixels{};
        Shelf::Place<SpectrumArrays> spectra{};
    };

    /// Checks all that can be without reading spectra. Throws InputError.
    ImageSet(const Sheet& sheet, const Options& options);

    [[nodiscard]] std::span<const File> files() const { return files_; }
    [[nodiscard]] bool has_profiles() const { return files_.front().type == SpectrumType::profile; }
    [[nodiscard]] OpenImage open(std::size_t file) const;

    /// Ascending places among the image's pixels. One from markers is empty until it is set.
    [[nodiscard]] std::vector<std::size_t> roi(std::size_t row) const { return shelf_.get(rois_[row]); }
    void set_roi(std::size_t row, const std::vector<std::size_t>& pixels) { rois_[row] = shelf_.put(pixels); }

private:
    void find_files();
    void read_header(File& file);
    void read_masks(const File& file, std::span<const Pixel> pixels);
    void check_alike() const;

    const Sheet& sheet_;
    const Options& options_;
    Shelf shelf_;
    std::vector<File> files_;
    std::vector<Shelf::Place<std::size_t>> rois_;
};

}  // namespace spide::compare
