#include "study/image/rois.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "spide/stats/distributions.hpp"
#include "spide/stats/multiple_testing.hpp"
#include "spide/stats/summary.hpp"

namespace spide::study {

Roi roi_of(const Labels& labels, Label label, const std::vector<bool>& in_roi) {
    Roi roi{.pixels = pixels_of(labels, label)};
    const auto n_true = static_cast<double>(std::count(in_roi.begin(), in_roi.end(), true));
    const auto inside =
        static_cast<double>(std::ranges::count_if(roi.pixels, [&](std::size_t i) { return in_roi[i]; }));
    roi.score = inside / n_true - (static_cast<double>(roi.pixels.size()) - inside) /
                                      (static_cast<double>(in_roi.size()) - n_true);
    return roi;
}

Roi best_roi(std::span<const Segmentation> fits, const std::vector<bool>& in_roi) {
    Roi best;
    for (std::size_t fit = 0; fit < fits.size(); ++fit) {
        const Labels& labels = fits[fit].labels;
        for (const Label label : std::set(labels.begin(), labels.end())) {
            Roi roi = roi_of(labels, label, in_roi);
            roi.fit = fit;
            if (best.pixels.empty() || roi.score > best.score) best = std::move(roi);
        }
    }
    return best;
}

KeptSamples keep_best(std::span<const double> scores) {
    KeptSamples kept;
    for (std::size_t sample = 0; sample < scores.size(); ++sample) {
        kept[is_treated(sample) ? 1 : 0].push_back(sample);
    }
    for (auto& samples : kept) {
        std::ranges::stable_sort(samples, std::greater{}, [&](std::size_t sample) { return scores[sample]; });
        samples.resize(n_kept_per_condition);
    }
    return kept;
}

ConditionTests test_condition(std::span<const std::vector<double>> means, const KeptSamples& kept) {
    const auto n = static_cast<double>(kept[0].size());
    std::array values{std::vector<double>(kept[0].size()), std::vector<double>(kept[1].size())};
    ConditionTests tests;
    for (std::size_t j = 0; j < means.front().size(); ++j) {
        for (std::size_t c = 0; c < 2; ++c) {
            std::ranges::transform(kept[c], values[c].begin(), [&](std::size_t m) { return means[m][j]; });
        }
        const double estimate = mean(values[1]) - mean(values[0]);
        const double standard_error = std::sqrt((variance(values[0]) + variance(values[1])) / n);
        tests.estimate.push_back(estimate);
        tests.q.push_back(student_two_sided_p(estimate / standard_error, 2 * n - 2));
    }
    adjust_bh(tests.q);
    return tests;
}

Confusion count_calls(std::span<const double> q, std::span<const double> effects, double fdr) {
    Confusion counts;
    for (std::size_t j = 0; j < q.size(); ++j) {
        const bool called = q[j] < fdr;
        ++(effects[j] != 0 ? (called ? counts.tp : counts.fn) : (called ? counts.fp : counts.tn));
    }
    return counts;
}

}  // namespace spide::study
