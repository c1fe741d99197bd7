#include "study/image/job.hpp"

#include <algorithm>
#include <numeric>

#include "spide/segment/marker.hpp"
#include "study/image/command_rois.hpp"
#include "study/image/rois.hpp"
#include "study/image/settings.hpp"

namespace spide::study {
namespace {

template <class Values>
std::vector<float> as_floats(const Values& values) {
    return {values.begin(), values.end()};
}

Markers markers_of(const MarkerCounts& counts, const ImageParameters& parameters) {
    Markers markers{std::vector<std::size_t>(counts.raised), std::vector<std::size_t>(counts.lowered)};
    std::iota(markers.raised.begin(), markers.raised.end(), 0);
    std::iota(markers.lowered.begin(), markers.lowered.end(), n_raised_features(parameters));
    return markers;
}

class ImageJob {
public:
    ImageJob(const Task& task, const JobContext& job)
        : task_(task),
          seed_(job.seed),
          keep_figures_(job.replicate == 1),
          parameters_(image_fields().build(task.data)),
          simulator_(parameters_, seed_),
          true_labels_(simulator_.truth().in_roi.begin(), simulator_.truth().in_roi.end()) {
        if (task.command != nullptr) command_.emplace(task, job);
    }

    Record run() && {
        record_.metrics["n_not_converged"] = 0;
        record_.metrics["n_roi_features"] = static_cast<double>(2 * n_raised_features(parameters_));
        for (std::size_t sample = 0; sample < n_image_samples; ++sample) add_sample(sample);
        record_.arrays["scores"] = as_floats(scores_);

        const KeptSamples kept = keep_best(scores_);
        double score = 0;
        double size = 0;
        for (const auto& samples : kept) {
            for (const std::size_t sample : samples) {
                record_.arrays["kept"].push_back(static_cast<float>(sample + 1));
                score += scores_[sample];
                size += record_.arrays["sizes"][sample];
            }
        }
        constexpr double n_kept = 2 * n_kept_per_condition;
        add_analysis("", test_condition(roi_means_, kept), score / n_kept, size / n_kept);
        if (method() == "ssc") {
            add_analysis(std::string(oracle_prefix), test_condition(true_means_, kept), 1,
                         static_cast<double>(true_pixels_.size()));
        }
        if (keep_figures_) add_ion_images(kept);
        if (command_) record_.fingerprint = command_->fingerprint();
        return std::move(record_);
    }

private:
    [[nodiscard]] std::string_view method() const { return task_.method->name; }

    [[nodiscard]] std::vector<Segmentation> fit(const Image& image, std::size_t sample) {
        if (command_) return {{.labels = command_->draw(image, sample)}};
        if (method() == "oracle") return {{.labels = true_labels_}};
        if (method() == "marker") {
            const Markers markers = markers_of(marker_fields().build(task_.options), parameters_);
            return {{.labels = segment_by_markers(image, markers)}};
        }
        return segment(image, method() == "ssc" ? SegmentMethod::ssc : SegmentMethod::skm,
                       segment_fields().build(task_.options), {seed_, Purpose::segmentation, sample});
    }

    void add_sample(std::size_t sample) {
        const Image image = simulator_.draw(sample);
        const auto fits = fit(image, sample);
        const auto& in_roi = simulator_.truth().in_roi;
        // Markers and commands say which side is the region, so the truth has no part in that choice.
        const Roi roi = method() == "marker" || command_ ? roi_of(fits.front().labels, 0, in_roi)
                                                         : best_roi(fits, in_roi);

        scores_.push_back(roi.score);
        roi_means_.push_back(mean_spectrum(image, roi.pixels));
        if (method() == "ssc") true_means_.push_back(mean_spectrum(image, true_pixels_));
        record_.arrays["sizes"].push_back(static_cast<float>(roi.pixels.size()));
        record_.metrics["n_not_converged"] +=
            static_cast<double>(std::ranges::count(fits, false, &Segmentation::converged));

        const Segmentation& chosen = fits[roi.fit];
        if (chosen.s) record_.arrays["s"].push_back(static_cast<float>(*chosen.s));
        if (!chosen.statistics.empty()) {
            auto& top = record_.arrays["top_features"];
            for (const TopFeature& pair : top_features(chosen.statistics, n_top_pairs)) {
                top.push_back(static_cast<float>(pair.feature + 1));
            }
            top.resize((sample + 1) * n_top_pairs);
        }
        if (keep_figures_) {
            auto& masks = record_.arrays["roi_masks"];
            masks.resize(image.n_pixels());
            for (const std::size_t pixel : roi.pixels) masks[pixel] += static_cast<float>(1U << sample);
        }
    }

    void add_analysis(const std::string& prefix, const ConditionTests& tests, double score, double size) {
        record_.metrics[prefix + "score"] = score;
        record_.metrics[prefix + "size"] = size;
        auto& confusion = record_.arrays[prefix + "confusion"];
        for (const double level : task_.fdr) {
            const auto [tp, fp, fn, tn] = count_calls(tests.q, simulator_.truth().condition_effect, level);
            for (const double count : {tp, fp, fn, tn}) confusion.push_back(static_cast<float>(count));
        }
        if (!keep_figures_) return;
        record_.arrays[prefix + "estimate"] = as_floats(tests.estimate);
        record_.arrays[prefix + "q"] = as_floats(tests.q);
    }

    /// A feature that defines the ROI, a null one and a differential one, in each condition's best sample.
    void add_ion_images(const KeptSamples& kept) {
        const std::array<std::size_t, 3> features{0, parameters_.n_features / 2, parameters_.n_features - 1};
        for (const std::size_t feature : features) {
            record_.arrays["ion_features"].push_back(static_cast<float>(feature + 1));
        }
        auto& values = record_.arrays["ion_images"];
        for (const auto& samples : kept) {
            const Image image = simulator_.draw(samples.front());
            for (const std::size_t feature : features) {
                for (std::size_t i = 0; i < image.n_pixels(); ++i)
                    values.push_back(image.spectrum(i)[feature]);
            }
        }
        record_.arrays["true_roi"] = as_floats(true_labels_);
        record_.arrays["true_effect"] = as_floats(simulator_.truth().condition_effect);
    }

    const Task& task_;
    Seed seed_;
    bool keep_figures_;
    ImageParameters parameters_;
    ImageSimulator simulator_;
    std::optional<CommandRois> command_;
    Labels true_labels_;
    std::vector<std::size_t> true_pixels_ = pixels_of(true_labels_, 1);

    // For each sample so far.
    std::vector<double> scores_;
    std::vector<std::vector<double>> roi_means_;
    std::vector<std::vector<double>> true_means_;
    Record record_;
};

}  // namespace

Record run_image_job(const Task& task, const JobContext& job) {
    return ImageJob(task, job).run();
}

}  // namespace spide::study
