#include "compare/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>

#include "compare/feature_reader.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide::compare {
namespace {

/// All samples' pictures share this many cells, so that neither memory nor the report grows with them.
std::size_t picture_side(std::size_t n_samples) {
    constexpr double all_cells = 300'000;
    return std::min<std::size_t>(
        120, static_cast<std::size_t>(std::sqrt(all_cells / static_cast<double>(n_samples))));
}

class Surveyor {
public:
    Surveyor(ImageSet& images, const FeatureList& features, const Sheet& sheet, const Options& options)
        : images_(images),
          features_(features),
          sheet_(sheet),
          options_(options),
          survey_{std::vector<FileFacts>(images.files().size()), std::vector<SampleFacts>(sheet.rows.size()),
                  std::vector<std::size_t>(features.list.size())} {}

    Survey run() && {
        parallel_for(images_.files().size(), [&](std::size_t file) { look_at(file); });
        return std::move(survey_);
    }

private:
    void look_at(std::size_t file) {
        const ImageSet::File& known = images_.files()[file];
        const OpenImage image = images_.open(file);
        image.ibd.check_content(known.checksums);

        const Markers& markers = features_.markers;
        const bool has_markers = !markers.raised.empty() || !markers.lowered.empty();
        FeatureReader reader(image, features_.list);
        std::vector<double> levels(image.pixels.size());
        for (std::size_t pixel = 0; pixel < levels.size(); ++pixel) {
            reader.read(pixel);
            reader.add();
            levels[pixel] = has_markers
                                ? marker_level(markers, [&](std::size_t j) { return reader.value_of(j); })
                                : totals_of(reader.values()).sum;
        }
        survey_.files[file] = {known.path, levels.size()};
        count_features(std::move(reader).finish(), survey_.files[file]);

        if (options_.roi == RoiSource::markers) draw_roi(known.rows.front(), image.pixels, levels);
        for (const std::size_t row : known.rows) {
            const std::vector<std::size_t> roi = images_.roi(row);
            const Frame frame(image.pixels, picture_side(sheet_.rows.size()),
                              std::span(roi).first(known.rows.size() > 1 ? roi.size() : 0));
            survey_.samples[row] = {
                .file = file, .n_pixels = roi.size(), .picture = frame.brightness(levels, roi)};
        }
    }

    void count_features(const std::vector<FeatureSums>& sums, FileFacts& facts) {
        std::vector<std::size_t> common;
        std::vector<double> in_ppm;
        std::vector<double> in_tolerances;
        for (std::size_t j = 0; j < sums.size(); ++j) {
            if (!reaches(sums[j].count, options_.min_pixels, facts.n_pixels)) continue;
            const double mz = features_.list.mz()[j];
            const double offset = sums[j].offsets / sums[j].squares;
            common.push_back(j);
            in_ppm.push_back(1e6 * offset / mz);
            in_tolerances.push_back(offset / features_.binning.reach(mz));
        }
        facts.n_common = common.size();
        facts.offset_ppm = median(in_ppm);
        facts.is_far_off = std::abs(median(in_tolerances)) > 0.5;
        const std::scoped_lock lock(mutex_);
        for (const std::size_t j : common) ++survey_.n_files_with[j];
    }

    void draw_roi(std::size_t row, std::span<const Pixel> pixels, std::span<const double> levels) {
        const Labels labels = brightness_classes(pixels, levels, options_.k, options_.r);
        if (std::ranges::max(labels) == 0) {
            sheet_.fail(
                sheet_.rows[row],
                fmt::format("the markers are absent from {}, or the same in 99% of its pixels, so its ROI "
                            "is empty. Choose other markers, draw masks, or remove the row.",
                            sheet_.rows[row].file.string()));
        }
        std::vector<std::size_t> roi;
        for (std::size_t pixel = 0; pixel < labels.size(); ++pixel) {
            if (labels[pixel] < options_.brightest) roi.push_back(pixel);
        }
        images_.set_roi(row, roi);
    }

    ImageSet& images_;
    const FeatureList& features_;
    const Sheet& sheet_;
    const Options& options_;
    Survey survey_;
    std::mutex mutex_;
};

}  // namespace

Survey survey_images(ImageSet& images, const FeatureList& features, const Sheet& sheet,
                     const Options& options) {
    return Surveyor(images, features, sheet, options).run();
}

}  // namespace spide::compare
