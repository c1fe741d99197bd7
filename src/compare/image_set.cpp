#include "compare/image_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "spide/error.hpp"
#include "spide/io/imzml.hpp"
#include "spide/io/mask.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide::compare {

ImageSet::ImageSet(const Sheet& sheet, const Options& options)
    : sheet_(sheet), options_(options), rois_(sheet.rows.size()) {
    find_files();
    for (std::size_t first = 0; first < files_.size(); first += max_files_at_once) {
        parallel_for(std::min(max_files_at_once, files_.size() - first),
                     [&](std::size_t i) { read_header(files_[first + i]); });
    }
    check_alike();
    if (!has_profiles() && options.peaks.tunes_picking()) {
        throw InputError(
            "the spectra are centroided, so snr, smoothing and baseline do nothing. Leave them out, or add "
            "--set spectra=profile.");
    }
}

OpenImage ImageSet::open(std::size_t file) const {
    const File& known = files_[file];
    return {IbdFile(ibd_path(known.path)), shelf_.get(known.pixels), shelf_.get(known.spectra),
            has_profiles() ? std::optional(options_.peaks) : std::nullopt};
}

void ImageSet::find_files() {
    const bool by_masks = options_.roi == RoiSource::mask;
    std::map<std::filesystem::path, std::size_t> places;
    for (std::size_t i = 0; i < sheet_.rows.size(); ++i) {
        const SheetRow& row = sheet_.rows[i];
        if (by_masks && row.mask.empty())
            sheet_.fail(row, "it has no mask. Give every row one, or choose --roi whole or markers.");
        const auto [place, is_new] = places.try_emplace(std::filesystem::canonical(row.file), files_.size());
        if (is_new) files_.push_back({row.file});
        std::vector<std::size_t>& rows = files_[place->second].rows;
        if (!is_new && !by_masks) {
            sheet_.fail(row,
                        fmt::format("line {} has the same file, and so would have the same ROI. Give each "
                                    "its own region of a mask, or correct the file.",
                                    sheet_.rows[rows.front()].line));
        }
        rows.push_back(i);
    }
}

void ImageSet::read_header(File& file) {
    const ImzmlHeader header = read_imzml_header(file.path);
    IbdFile(ibd_path(file.path)).check_layout(header);
    file.checksums = header.checksums;
    file.polarity = header.polarity;
    file.type = options_.peaks.spectra == SpectrumType::declared ? header.type : options_.peaks.spectra;
    if (file.type == SpectrumType::declared) {
        sheet_.fail(
            sheet_.rows[file.rows.front()],
            fmt::format("{} does not say whether its spectra are centroided. Add --set spectra=centroid "
                        "or --set spectra=profile.",
                        file.path.string()));
    }
    file.pixels = shelf_.put(header.pixels);
    file.spectra = shelf_.put(header.spectra);

    if (options_.roi == RoiSource::mask) read_masks(file, header.pixels);
    if (options_.roi == RoiSource::whole) {
        std::vector<std::size_t> all(header.pixels.size());
        std::iota(all.begin(), all.end(), 0);
        set_roi(file.rows.front(), all);
    }
}

void ImageSet::read_masks(const File& file, std::span<const Pixel> pixels) {
    const PixelIndex index(pixels);
    std::map<std::filesystem::path, Mask> masks;
    std::vector<const SheetRow*> owners(pixels.size());
    for (const std::size_t i : file.rows) {
        const SheetRow& row = sheet_.rows[i];
        const auto roi = masks.try_emplace(row.mask, row.mask, index).first->second.pixels_in(row.region);
        for (const std::size_t pixel : roi) {
            if (owners[pixel] != nullptr) {
                sheet_.fail(row,
                            fmt::format("its ROI and that of line {} both have the pixel at x = {}, y = {}. "
                                        "Give each pixel to one sample.",
                                        owners[pixel]->line, pixels[pixel].x, pixels[pixel].y));
            }
            owners[pixel] = &row;
        }
        set_roi(i, roi);
    }
}

void ImageSet::check_alike() const {
    const auto refuse = [&](const File& file, std::string_view has, const File& other,
                            std::string_view other_has) {
        sheet_.fail(sheet_.rows[file.rows.front()],
                    fmt::format("{} has {}, but {} has {}. Analyse them apart, with a sheet for each.",
                                file.path.string(), has, other.path.string(), other_has));
    };
    const auto ions = [](const File& file) {
        return file.polarity == Polarity::positive ? "positive polarity" : "negative polarity";
    };
    const auto spectra = [](const File& file) {
        return file.type == SpectrumType::profile ? "profile spectra" : "centroided spectra";
    };
    const File* declared = nullptr;
    for (const File& file : files_) {
        if (file.type != files_.front().type)
            refuse(file, spectra(file), files_.front(), spectra(files_.front()));
        if (file.polarity == Polarity::undeclared) continue;
        if (declared == nullptr) declared = &file;
        if (file.polarity != declared->polarity) refuse(file, ions(file), *declared, ions(*declared));
    }
}

}  // namespace spide::compare
