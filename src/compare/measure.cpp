// The passes over a study's images, in their order.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <mutex>

#include "compare/balance.hpp"
#include "compare/named_ions.hpp"
#include "compare/roi_sums.hpp"
#include "compare/survey.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide::compare {
namespace {

/// The defaults too, which the command does not show.
std::string recipe_of(const Options& options) {
    constexpr std::array rois{"those of the masks", "the whole images", "drawn from the markers"};
    constexpr std::array divisors{
        "divided by its median peak and by its sample's typical ratio to the others",
        "divided by its median peak",
        "divided by its total",
        "divided by its root mean square",
        "divided by its standards",
        "taken as it is"};
    return fmt::format("The ROIs are {}. Each pixel is {}, and one that lacks an ion {} its mean.",
                       rois.at(static_cast<std::size_t>(options.roi)),
                       divisors.at(static_cast<std::size_t>(options.normalise)),
                       options.zeros == Zeros::counted ? "counts as 0 in" : "is left out of");
}

class Measurer {
public:
    Measurer(const Sheet& sheet, const Options& options, const Observer& observer)
        : sheet_(sheet),
          options_(options),
          observer_(observer),
          images_(sheet, options),
          features_(listed()),
          result_(with_named_ions(features_.names, features_.binning, sheet, options)) {}

    Measurements run() && {
        result_.notes.push_back({fmt::format("The features are {}.", features_.origin)});
        result_.notes.push_back({recipe_of(options_)});
        announce(fmt::format("Looking for {} features in every pixel", features_.list.size()));
        filter_by_files(survey_images(images_, features_, sheet_, options_));

        announce("Averaging the ROIs");
        sum_rois();
        if (options_.faint == Faint::drop) drop_faint();
        keep_means();
        if (options_.normalise == Normalise::balanced) balance_samples(result_.means, sheet_.rows.size());
        return std::move(result_);
    }

private:
    void announce(std::string_view stage) const {
        if (observer_.stage) observer_.stage(stage);
    }

    [[nodiscard]] FeatureList listed() const {
        announce(fmt::format("Listing the m/z values of {} file{}", images_.files().size(),
                             images_.files().size() == 1 ? "" : "s"));
        return list_features(images_, sheet_, options_);
    }

    void filter_by_files(Survey survey) {
        result_.files = std::move(survey.files);
        result_.samples = std::move(survey.samples);
        for (std::size_t j = 0; j < result_.listed.size(); ++j) {
            Fate& fate = result_.listed[j].fate;
            const bool is_common = options_.min_pixels == 0 || survey.n_files_with[j] == result_.files.size();
            divides_.push_back(fate != Fate::standard && (is_common || fate == Fate::marker));
            if (fate == Fate::modelled && !is_common) fate = Fate::rare_in_a_file;
            if (fate == Fate::modelled) candidates_.push_back(j);
        }
        if (!candidates_.empty()) return;
        const FileFacts& poorest = *std::ranges::min_element(result_.files, {}, &FileFacts::n_common);
        throw InputError(
            fmt::format("{}: no feature that could be tested is in {:g}% of the pixels of every file; {} has "
                        "{} of the {}. If the files' masses differ by more than {}, recalibrate them or "
                        "widen the tolerance. "
                        "Otherwise lower min.pixels.",
                        sheet_.path.string(), 100 * options_.min_pixels, poorest.path.string(),
                        poorest.n_common, result_.listed.size(), features_.binning.text()));
    }

    void sum_rois() {
        const std::size_t n_samples = sheet_.rows.size();
        sums_ = counts_ = {candidates_.size(), n_samples};
        if (options_.faint == Faint::drop) squares_ = sums_;
        divisors_.resize(n_samples);
        cell_of_.resize(n_samples);
        for (const linear::Unit& unit : sheet_.design.units) {
            for (const std::size_t sample : unit.samples) cell_of_[sample] = unit.cell;
        }
        for (ListedFeature& feature : result_.listed) feature.detected.resize(sheet_.design.cells.size());

        // With a single file, the threads go to its samples.
        parallel_for(images_.files().size(), [&](std::size_t file) {
            const OpenImage image = images_.open(file);
            const std::vector<std::size_t>& rows = images_.files()[file].rows;
            parallel_for(rows.size(), [&](std::size_t i) {
                const std::vector<std::size_t> roi = images_.roi(rows[i]);
                keep(rows[i], sum_roi(image, roi, features_, divides_, options_.normalise));
                if (observer_.roi) observer_.roi(rows[i], image.pixels, roi, rows.size() == 1);
            });
        });

        std::vector<double> n_in_cells(sheet_.design.cells.size());
        for (std::size_t sample = 0; sample < n_samples; ++sample)
            n_in_cells[cell_of_[sample]] += static_cast<double>(n_used(sample));
        for (ListedFeature& feature : result_.listed)
            std::ranges::transform(feature.detected, n_in_cells, feature.detected.begin(), std::divides{});
    }

    void keep(std::size_t sample, const RoiSums& roi) {
        if (roi.n_pixels == 0) {
            sheet_.fail(
                sheet_.rows[sample],
                "no pixel of its ROI has anything to be normalised by, so the ROI is empty. Check its "
                "mask and the standards, or remove the row.");
        }
        result_.samples[sample].n_dropped = result_.samples[sample].n_pixels - roi.n_pixels;
        divisors_[sample] = roi.median_divisor;
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            const FeatureSums& feature = roi.features[candidates_[i]];
            sums_.of(i)[sample] = feature.sum;
            counts_.of(i)[sample] = feature.count;
            if (options_.faint == Faint::drop) squares_.of(i)[sample] = feature.squares;
        }
        // Whole numbers add up alike in any order.
        const std::scoped_lock lock(mutex_);
        for (std::size_t j = 0; j < roi.features.size(); ++j)
            result_.listed[j].detected[cell_of_[sample]] += roi.features[j].count;
    }

    [[nodiscard]] std::size_t n_used(std::size_t sample) const {
        return result_.samples[sample].n_pixels - result_.samples[sample].n_dropped;
    }

    void drop_faint() {
        double n_pixels = 0;
        for (std::size_t sample = 0; sample < sheet_.rows.size(); ++sample)
            n_pixels += static_cast<double>(n_used(sample));
        const double samples_per_pixel = static_cast<double>(sheet_.rows.size()) / n_pixels;
        std::vector<double> means(candidates_.size());
        std::vector<double> sds(means.size());
        for (std::size_t i = 0; i < means.size(); ++i) {
            means[i] = mean(sums_.of(i)) * samples_per_pixel;
            sds[i] = std::sqrt(std::max(0.0, mean(squares_.of(i)) * samples_per_pixel - means[i] * means[i]));
        }
        const double low_mean = quantile(means, 0.25);
        const double low_sd = quantile(sds, 0.25);
        for (std::size_t i = 0; i < means.size(); ++i) {
            if (means[i] < low_mean && sds[i] < low_sd) result_.listed[candidates_[i]].fate = Fate::faint;
        }
    }

    /// The candidates that are in enough of every ROI.
    [[nodiscard]] std::vector<std::size_t> filter_by_rois() {
        std::vector<std::size_t> kept;
        std::vector<std::size_t> n_lacking(sheet_.rows.size());
        for (std::size_t i = 0; i < candidates_.size(); ++i) {
            Fate& fate = result_.listed[candidates_[i]].fate;
            for (std::size_t sample = 0; sample < n_lacking.size() && options_.min_roi > 0; ++sample) {
                if (reaches(counts_.of(i)[sample], options_.min_roi, n_used(sample))) continue;
                ++n_lacking[sample];
                fate = Fate::rare_in_an_roi;
            }
            if (fate == Fate::modelled) kept.push_back(i);
        }
        if (!kept.empty()) return kept;
        const auto worst = std::ranges::max_element(n_lacking);
        sheet_.fail(
            sheet_.rows.begin()[worst - n_lacking.begin()],
            fmt::format("no feature is in {:g}% of the pixels of every ROI, and this one lacks most: {} "
                        "of {}. Check its ROI, or lower min.roi.",
                        100 * options_.min_roi, *worst, candidates_.size()));
    }

    void keep_means() {
        const std::vector<std::size_t> kept = filter_by_rois();
        const double unit = median(divisors_);
        result_.means = result_.detected = {kept.size(), sheet_.rows.size()};
        for (std::size_t i = 0; i < kept.size(); ++i) {
            result_.modelled.push_back(candidates_[kept[i]]);
            for (std::size_t sample = 0; sample < sheet_.rows.size(); ++sample) {
                const auto n = static_cast<double>(n_used(sample));
                const double count = counts_.of(kept[i])[sample];
                result_.detected.of(i)[sample] = count / n;
                result_.means.of(i)[sample] =
                    unit * sums_.of(kept[i])[sample] / (options_.zeros == Zeros::counted ? n : count);
            }
        }
    }

    const Sheet& sheet_;
    const Options& options_;
    const Observer& observer_;
    ImageSet images_;
    FeatureList features_;
    Measurements result_;

    std::vector<bool> divides_;
    std::vector<std::size_t> candidates_;  ///< The features that every file has, which these tables hold.
    linear::FeatureTable sums_;
    linear::FeatureTable squares_;
    linear::FeatureTable counts_;
    std::vector<double> divisors_;  ///< For each sample, the median of its pixels' divisors.
    std::vector<std::size_t> cell_of_;
    std::mutex mutex_;
};

}  // namespace

Measurements measure_images(const Sheet& sheet, const Options& options, const Observer& observer) {
    return Measurer(sheet, options, observer).run();
}

}  // namespace spide::compare
