#include "spide/compare/results.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/spelling.hpp"
#include "spide/io/excerpt.hpp"
#include "spide/spectra/ions.hpp"
#include "spide/stats/summary.hpp"

namespace spide::compare {
namespace {

linear::FeatureTable on_scale(linear::FeatureTable means, Scale scale) {
    for (std::size_t j = 0; j < means.n_features() && scale == Scale::log2; ++j) {
        for (double& value : means.of(j)) value = value > 0 ? std::log2(value) : NAN;
    }
    return means;
}

/// By the first contrast of each kind that the design has.
void plan_subjects(Results& results, bool within_subjects) {
    const auto& contrasts = results.sheet.design.contrasts;
    const auto contrast = std::ranges::find_if(contrasts, [&](const linear::Contrast& each) {
        return each.reference && each.within_subjects == within_subjects;
    });
    if (contrast == contrasts.end()) return;
    std::vector<double> of_subjects;
    std::vector<double> residual;
    std::vector<double> means;
    for (std::size_t j = 0; j < results.fits.features.size(); ++j) {
        const linear::FeatureFit& fit = results.fits.features[j];
        const linear::ContrastTest& test = results.fits.contrasts.begin()[contrast - contrasts.begin()][j];
        if (std::isnan(test.reference_mean)) continue;
        of_subjects.push_back(std::isnan(fit.var_subject) ? 0 : fit.var_subject);
        residual.push_back(fit.var_residual);
        means.push_back(test.reference_mean);
    }

    const Options& options = results.options;
    for (const double percent : {10, 20, 30, 50, 100}) {
        const linear::Comparison comparison{
            within_subjects, median(of_subjects), median(residual),
            options.scale == Scale::log2 ? std::log2(1 + percent / 100) : median(means) * percent / 100,
            linear::level_for_fdr(options.fdr, options.power, options.nulls)};
        if (means.empty() || !(comparison.difference > 0)) return;
        results.needed.push_back({comparison, percent, linear::subjects_needed(comparison, options.power),
                                  linear::subjects_by_normal(comparison, options.power)});
    }
}

void note_design(const Sheet& sheet, std::vector<Note>& notes) {
    const linear::Design& design = sheet.design;
    notes.push_back({fmt::format(
        "{} samples of {} subjects, fitted by {}.", design.n_samples, design.subjects.size(),
        design.is_mixed() ? "a mixed model with an intercept for each subject" : "least squares")});
    if (design.units.size() < design.n_samples) {
        notes.push_back(
            {fmt::format("Sections of one subject, condition and tissue are averaged, which leaves {}.",
                         design.units.size())});
    }
    for (const linear::Covariate& covariate : sheet.covariates) {
        notes.push_back({fmt::format("The covariate {} enters as {}.", excerpt(covariate.name),
                                     covariate.words.empty() ? "a number" : "groups")});
    }
    for (std::string& warning : linear::design_warnings(design)) notes.push_back({std::move(warning), true});
}

void note_features(const Results& results, std::vector<Note>& notes) {
    const Measurements& measured = results.measured;
    const Options& options = results.options;
    std::string text =
        fmt::format("{} of {} features go to the model.", measured.modelled.size(), measured.listed.size());
    const std::initializer_list<std::pair<Fate, std::string>> reasons{
        {Fate::marker, "Markers"},
        {Fate::standard, "Standards"},
        {Fate::excluded, "Excluded"},
        {Fate::rare_in_a_file, fmt::format("In under {:g}% of some file", 100 * options.min_pixels)},
        {Fate::rare_in_an_roi, fmt::format("In under {:g}% of some ROI", 100 * options.min_roi)},
        {Fate::faint, "Faint"}};
    for (const auto& [fate, reason] : reasons) {
        if (const std::size_t n = measured.count(fate); n > 0) text += fmt::format(" {}: {}.", reason, n);
    }
    notes.push_back({text, 2 * measured.modelled.size() < measured.listed.size()});
    std::vector<std::string> uneven;
    for (const ListedFeature* feature : measured.untested_uneven()) uneven.push_back(feature->name);
    if (!uneven.empty()) {
        notes.push_back({fmt::format("Not tested, but far more frequent in one group: {}. To test such "
                                     "features, add {}.",
                                     listed(uneven), options_for_rare),
                         true});
    }

    const auto n_with = [&](linear::Status status) {
        return std::ranges::count(results.fits.features, status, &linear::FeatureFit::status);
    };
    using enum linear::Status;
    if (const auto n = n_with(singular); n > 0)
        notes.push_back(
            {fmt::format("Singular fits, which find no variance between subjects and are kept: {}.", n)});
    if (n_with(constant) + n_with(no_minimum) + n_with(not_estimable) > 0) {
        notes.push_back(
            {fmt::format("Features without a test: {} that do not vary, {} that do not vary within "
                         "subjects, and {} with too many missing means.",
                         n_with(constant), n_with(no_minimum), n_with(not_estimable)),
             true});
    }
}

/// An isotope draws the ROI as well as its marker does, so testing it is as circular.
void note_isotopes(const Measurements& measured, const Binning& given, std::vector<Note>& notes) {
    constexpr double carbon_13 = 1.003355;
    const Binning binning = given.or_default();
    std::vector<std::string> modelled(measured.modelled.size());
    for (std::size_t j = 0; j < modelled.size(); ++j) modelled[j] = measured.name(j);
    for (const ListedFeature& feature : measured.listed) {
        const auto mz = mz_of(feature.name);
        if (feature.fate != Fate::marker || !mz) continue;
        if (const auto isotope = find_ion(modelled, fmt::to_string(*mz + carbon_13), binning)) {
            notes.push_back(
                {fmt::format("{0} may be an isotope of the marker {1}. If so, add --set exclude={0}.",
                             modelled[*isotope], feature.name),
                 true});
        }
    }
}

void note_images(const Measurements& measured, std::vector<Note>& notes) {
    std::vector<std::string> far_off;
    for (const FileFacts& file : measured.files) {
        if (file.is_far_off) far_off.push_back(file.path.filename());
    }
    if (!far_off.empty()) {
        notes.push_back(
            {fmt::format("The masses of {} are off by more than half the tolerance, so some peaks may "
                         "be missed. Recalibrate on export, or widen the tolerance.",
                         listed(far_off)),
             true});
    }
    std::size_t n_dropped = 0;
    for (const SampleFacts& sample : measured.samples) n_dropped += sample.n_dropped;
    if (n_dropped > 0)
        notes.push_back(
            {fmt::format("ROI pixels left out, with next to nothing to be normalised by: {}.", n_dropped),
             true});
}

}  // namespace

double Results::percent(const linear::ContrastTest& test) const {
    if (std::isnan(test.reference_mean)) return NAN;
    if (options.scale == Scale::log2) return 100 * (std::exp2(test.estimate) - 1);
    return test.reference_mean > 0 ? 100 * test.estimate / test.reference_mean : NAN;
}

std::size_t Results::n_tested(std::size_t contrast) const {
    return static_cast<std::size_t>(std::ranges::count_if(
        fits.contrasts[contrast], [](const auto& test) { return !std::isnan(test.p); }));
}

std::size_t Results::n_called(std::size_t contrast) const {
    return static_cast<std::size_t>(
        std::ranges::count_if(fits.contrasts[contrast], [&](const auto& test) { return is_called(test); }));
}

Results test_means(Sheet sheet, Options options, Measurements measured) {
    Results results{std::move(sheet), std::move(options), std::move(measured)};
    results.values = on_scale(results.measured.means, results.options.scale);
    results.fits = linear::fit_features(results.sheet.design, results.values);
    for (const bool within_subjects : {false, true}) plan_subjects(results, within_subjects);

    std::vector<Note> notes;
    note_design(results.sheet, notes);
    notes.insert(notes.end(), results.measured.notes.begin(), results.measured.notes.end());
    note_features(results, notes);
    note_isotopes(results.measured, results.options.binning, notes);
    note_images(results.measured, notes);
    results.measured.notes = std::move(notes);
    return results;
}

}  // namespace spide::compare
