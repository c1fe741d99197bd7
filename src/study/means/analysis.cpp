#include "study/means/analysis.hpp"

#include <algorithm>
#include <cmath>

#include "spide/stats/distributions.hpp"

namespace spide::study {
namespace {

using linear::FeatureTable;

constexpr std::array<std::string_view, 2> tested_contrasts{"treated-control|medial",
                                                           "medial-lateral|treated"};

std::vector<linear::SampleLabels> labels_for(const FeatureTable& means) {
    return roi_means_labels({.n_subjects = means.n_samples() / 4});
}

/// A model of some of the samples.
class SubsetFit {
public:
    /// With a `hypothesis`, on the samples that it concerns.
    SubsetFit(MeansTest test, const MeansArm& arm, const FeatureTable& means, const FeatureTable& pixel_sds,
              std::optional<std::size_t> hypothesis)
        : arm_(arm) {
        const std::vector<linear::SampleLabels> all = labels_for(means);
        std::vector<std::size_t> samples;
        std::vector<linear::SampleLabels> labels;
        for (std::size_t i = 0; i < all.size(); ++i) {
            if (hypothesis == 0 ? all[i].tissue != "medial"
                                : hypothesis == 1 && all[i].condition != "treated")
                continue;
            samples.push_back(i);
            labels.push_back(all[i]);
        }

        // A fixed effect for each subject makes least squares the paired test.
        std::vector<linear::Covariate> covariates;
        if (hypothesis == 1 && arm.unit == Replicates::means) {
            covariates.push_back({"subject"});
            for (linear::SampleLabels& each : labels) {
                covariates.front().words.push_back(each.subject);
                each.subject += each.tissue;
            }
        }
        design_ = linear::make_design(labels, covariates);

        const bool of_pixels = arm.unit == Replicates::pixels;
        const std::size_t n_copies = of_pixels ? RoiMeansParameters::n_pixels : 1;
        FeatureTable values(means.n_features(), samples.size());
        std::vector<double> squares(means.n_features());
        for (std::size_t j = 0; j < means.n_features(); ++j) {
            for (std::size_t i = 0; i < samples.size(); ++i) {
                values.of(j)[i] = means.of(j)[samples[i]];
                if (of_pixels)
                    squares[j] +=
                        static_cast<double>(n_copies - 1) * std::pow(pixel_sds.of(j)[samples[i]], 2);
            }
        }
        fits_ = linear::fit_features(design_, values, {test != MeansTest::mixed, n_copies, squares});
    }

    [[nodiscard]] std::vector<double> p_values(std::size_t hypothesis) const {
        const auto contrast =
            std::ranges::find(design_.contrasts, tested_contrasts.at(hypothesis), &linear::Contrast::name);
        std::vector<double> p;
        for (const auto& test :
             fits_.contrasts.at(static_cast<std::size_t>(contrast - design_.contrasts.begin()))) {
            p.push_back(arm_.distribution == Reference::normal
                            ? student_two_sided_p(test.estimate / test.se, HUGE_VAL)
                            : test.p);
        }
        return p;
    }

private:
    MeansArm arm_;
    linear::Design design_;
    linear::Fits fits_;
};

}  // namespace

std::array<std::vector<double>, 2> test_hypotheses(MeansTest test, const MeansArm& arm,
                                                   const FeatureTable& means, const FeatureTable& pixel_sds) {
    if (test == MeansTest::t) {
        return {SubsetFit(test, arm, means, pixel_sds, 0).p_values(0),
                SubsetFit(test, arm, means, pixel_sds, 1).p_values(1)};
    }
    const SubsetFit whole(test, arm, means, pixel_sds, std::nullopt);
    return {whole.p_values(0), whole.p_values(1)};
}

std::vector<VarianceStratum> choose_strata(const FeatureTable& means) {
    constexpr double least_total = 40;
    constexpr double most_total = 505;
    linear::Design design = linear::make_design(labels_for(means));
    design.contrasts.clear();
    const std::vector<linear::FeatureFit> fits = linear::fit_features(design, means).features;

    // For each half and stratum, its candidates' distances from the stratum's ICC.
    std::array<std::vector<std::pair<double, std::size_t>>, 4> candidates;
    for (std::size_t j = 0; j < fits.size(); ++j) {
        const double total = fits[j].var_subject + fits[j].var_residual;
        if (fits[j].status != linear::Status::ok || total <= least_total || total >= most_total) continue;
        const double icc = fits[j].var_subject / total;
        candidates.at((j < fits.size() / 2 ? 0 : 2) + (icc < 0.5 ? 0 : 1))
            .emplace_back(std::abs(icc - (icc < 0.5 ? 0.25 : 0.75)), j);
    }
    std::vector<VarianceStratum> strata(fits.size(), VarianceStratum::neither);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
        std::ranges::sort(candidates[i]);
        candidates[i].resize(std::min(candidates[i].size(), fits.size() / 20));
        for (const auto& candidate : candidates[i])
            strata[candidate.second] = static_cast<VarianceStratum>(i % 2);
    }
    return strata;
}

}  // namespace spide::study
