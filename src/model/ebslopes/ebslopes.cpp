#include "model/ebslopes/ebslopes.hpp"

#include "model/ebslopes/index_parts.hpp"

namespace spide {
namespace {

IndexPart part_of(IndexFitter& fitter, std::uint32_t type, PartKeeper* keeper) {
    if (keeper == nullptr) return fitter.fit_part(type);
    if (IndexPart kept = fitter.blank_part(type); keeper->find(type, kept)) return kept;
    IndexPart part = fitter.fit_part(type);
    if (keeper->wants_parts()) {
        fitter.settle(part);
        keeper->keep(type, part);
    }
    return part;
}

}  // namespace

Fit fit_ebslopes(const Cohort& cohort, const FitOptions& options, Seed /*seed*/) {
    IndexFitter fitter(cohort, options);
    if (options.parts != nullptr) options.parts->prepare(fitter.index_types());
    IndexPart whole = fitter.blank_part({});
    for (const std::uint32_t type : fitter.index_types()) {
        report_progress(cohort, options, type);
        for (std::size_t family = 0; FamilyResults & results : part_of(fitter, type, options.parts))
            whole[family++].absorb(std::move(results), cohort.samples.size());
    }

    Fit fit = call_family(std::move(whole[0]), fitter.labellings(0), options.on_progress);
    if (whole.size() > 1) {
        const Fit& pooled = fit.further.emplace_back(
            call_family(std::move(whole[1]), fitter.labellings(1), options.on_progress));
        fit.warnings.insert(fit.warnings.end(), pooled.warnings.begin(), pooled.warnings.end());
    }
    fit.warnings.insert(fit.warnings.end(), fitter.warnings().begin(), fitter.warnings().end());
    return fit;
}

}  // namespace spide
