#include "spide/analysis/methods_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

namespace spide {
namespace {

using ComparisonKind = Comparison::Kind;

std::string sentence_on_design(const Cohort& cohort, const Procedure& procedure,
                               const Comparison& comparison) {
    if (comparison.kind == ComparisonKind::pooled) return "The patients' mean slope was tested against zero.";
    std::vector<std::string> names;
    for (const ConditionGroup& group : condition_groups(cohort))
        names.push_back(fmt::format("{} (n = {})", group.name, group.samples.size()));
    std::string text = comparison.kind == ComparisonKind::trend
                           ? "Slopes were tested for a linear trend in the condition"
                           : fmt::format("Slopes in {} were compared with those in {}",
                                         fmt::join(std::span{names}.subspan(1), " and in "), names[0]);
    std::set<std::uint32_t> strata;
    for (const Sample& sample : cohort.samples) strata.insert(sample.stratum);
    if (strata.size() > 1) text += fmt::format(", within {} strata", strata.size());
    if (!procedure.fit.covariates.empty())
        text += fmt::format(", adjusting for {}", fmt::join(procedure.fit.covariates, ", "));
    return text + (comparison.kind == ComparisonKind::any ? ", one at a time and in a joint F-test." : ".");
}

std::string sentence_on_calls(const Fit& fit, double fdr) {
    const std::string_view how = [&]() -> std::string_view {
        if (fit.gate == Gate::three_level)
            return "by Benjamini and Hochberg's procedure over genes, then index types, then niches";
        if (fit.gate == Gate::screened)
            return "by Benjamini and Hochberg's procedure, among the triplets that passed a screen";
        if (fit.gate == Gate::flat || fit.n_labellings == 0)
            return "by Benjamini and Hochberg's procedure over all tests";
        return "from empirical-Bayes local false discovery rates, in the pairs of types that passed Westfall "
               "and Young's step-down test over the whole table";
    }();
    const std::string labellings =
        fit.n_labellings == 0
            ? ""
            : fmt::format(", with up to {} {}", fit.n_labellings,
                          fit.comparison.kind == ComparisonKind::pooled ? "sign flips" : "permutations");
    return fmt::format("Calls were made at a false discovery rate of {}, {}{}.", fdr, how, labellings);
}

}  // namespace

std::string meaning_of_estimate(const Cohort& cohort, const Comparison& comparison) {
    constexpr std::string_view slope = "slope of the gene in the index type on the density of the niche type";
    switch (comparison.kind) {
        case ComparisonKind::pooled:
            return fmt::format("the patients' mean {}", slope);
        case ComparisonKind::trend:
            return fmt::format("the change in the {}, for each unit or stage of the condition", slope);
        case ComparisonKind::any:
            return fmt::format("the {} in the condition that differs most clearly, less that in {}", slope,
                               cohort.reference_condition);
        case ComparisonKind::level:
            return fmt::format("the difference in the {}, for {}", slope, comparison.contrast);
        case ComparisonKind::groups:
            break;
    }
    return fmt::format("the {} in {}, less that in {}", slope, cohort.tested_condition,
                       cohort.reference_condition);
}

std::string methods_paragraph(const Cohort& cohort, const Procedure& procedure, const Analysis& analysis,
                              std::string_view version) {
    const std::vector<double>& sigma = procedure.fit.sigma;
    std::vector<std::string> sentences{
        fmt::format(
            "We analysed {} genes in {} cells of {} types from {} samples with spide {}, by the method {}.",
            cohort.genes.size(), cohort.cells.size(), cohort.types.size(), cohort.samples.size(), version,
            procedure.method.name),
        fmt::format("The density of each cell type around each cell was estimated with a Gaussian kernel of "
                    "bandwidth {}, in the unit of the coordinates{}.",
                    fmt::join(sigma, " or "),
                    sigma.size() > 1 ? "; the error control allows for that choice" : "")};
    if (procedure.method.has_patient_slopes) {
        sentences.emplace_back(
            "In the cells of each index type, each gene's counts were regressed on log(1 + density) in a "
            "negative-binomial model, which gave each patient a slope. Patients were the replicates.");
    }
    sentences.push_back(sentence_on_design(cohort, procedure, analysis.fit.comparison));
    if (analysis.fit.programmes) {
        sentences.emplace_back(
            "Patterns that many genes share, from depth, spillover and programmes that vary between "
            "patients, were subtracted.");
    }
    sentences.push_back(sentence_on_calls(analysis.fit, analysis.fdr));
    if (!analysis.pooled().empty())
        sentences.emplace_back(
            "The mean slope over all patients was tested too, with a false discovery rate of its own.");
    if (procedure.fit.tests.gene_sets) {
        sentences.push_back(
            fmt::format("For each of {} gene sets, the weighted mean slope of its genes, less that of the "
                        "other genes, was tested between patients, with Benjamini and Hochberg's adjustment.",
                        cohort.gene_sets.size()));
    }
    return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace spide
