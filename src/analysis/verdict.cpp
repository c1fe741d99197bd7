#include "spide/analysis/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace spide {
namespace {

std::vector<double> spreads_of(const NullResult& null) {
    std::vector<double> spreads;
    for (const Criterion& band : null.spread) {
        if (!std::isnan(band.value)) spreads.push_back(band.value);
    }
    return spreads;
}

/// Whether it is inconclusive for want of data sets, and not because they test nothing.
bool is_too_short(const NullResult& null) {
    const bool is_empty = null.with_calls.total + null.n_untested == 0;
    return null.verdict() == CheckVerdict::inconclusive && (is_empty || !spreads_of(null).empty());
}

std::string after_inconclusive(const Analysis& analysis, const Calibration& calibration) {
    if (analysis.leading.empty()) return "find out from `status` in triplets.csv why nothing was tested.";
    std::set<std::string_view> options;
    for (const NullResult& null : calibration.nulls) {
        if (is_too_short(null) && !null.is_exhaustive)
            options.insert(null.kind == NullKind::toroidal_shift ? "--maps" : "--permutations");
    }
    if (options.empty()) return "confirm any finding in further patients; these are too few to check.";
    return fmt::format("check again with more null data sets; raise {}.", fmt::join(options, " and "));
}

std::string_view after_failure(const Method& method) {
    if (method.name != "ebslopes") return "fit with --method ebslopes, and check again.";
    return "give any slides or batches as strata, leave out with --set index an index type that has most of "
           "the false calls, or fit with --method slopes. Then check again.";
}

std::string describe(const Cohort& cohort, const Analysis& analysis, const NullResult& null) {
    std::vector<std::string> sentences{fmt::format("{}: {}.", title_of(null), name_of(null.verdict()))};
    if (null.n_untested > 0)
        sentences.push_back(fmt::format("Nothing could be tested in {} data sets.", null.n_untested));
    if (null.with_calls.total > 0) {
        sentences.push_back(fmt::format("Calls in {} of {}{} data sets (limit {:.0f}%).",
                                        null.with_calls.count,
                                        null.is_exhaustive && null.n_untested == 0 ? "all " : "",
                                        null.with_calls.total, 100 * null.call_limit));
        if (null.calls.verdict == CheckVerdict::fail) {
            const auto worst = std::ranges::max_element(null.by_index, {}, &Proportion::count);
            const auto place = static_cast<std::size_t>(worst - null.by_index.begin());
            sentences.push_back(fmt::format("The index type with the most is {:?}, with {}.",
                                            cohort.types[analysis.dropout[place].type], worst->count));
        }
        const std::vector<double> spreads = spreads_of(null);
        sentences.push_back(
            spreads.empty()
                ? "They test none of the genes that the real data do."
                : fmt::format("Size of Z, from rare to abundant genes: {:.2f} (limits {:.2f} to {:.2f}).",
                              fmt::join(spreads, ", "), spread_limits.low, spread_limits.high));
    }
    if (is_too_short(null)) {
        sentences.push_back(fmt::format("Too few data sets to tell{}.",
                                        null.is_exhaustive ? ", and there are no others" : ""));
    }
    return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace

std::string advice_of(const Procedure& procedure, const Analysis& analysis, const Calibration& calibration) {
    const auto is_called = [&](const TripletTest& test) { return test.called(analysis.fdr); };
    const bool has_calls =
        std::ranges::any_of(analysis.tests, is_called) || std::ranges::any_of(analysis.pooled(), is_called);
    const auto advise = [&](std::string_view whether, std::string_view why, std::string_view next) {
        return fmt::format("Calibration: {}. {} the {}: {}\nNext, {}", name_of(calibration.verdict()),
                           whether, has_calls ? "calls" : "p-values", why, next);
    };
    const std::string_view after_pass =
        has_calls ? "rule out technical differences between the conditions, such as slides or segmentation, "
                    "which this check cannot see."
                  : "read the estimates and their standard errors: no call does not mean no effect.";
    switch (calibration.verdict()) {
        case CheckVerdict::pass:
            return advise("Use", "on this cohort's null data sets, the method errs as rarely as it should.",
                          after_pass);
        case CheckVerdict::conservative:
            return advise(
                "Use",
                "on this cohort's null data sets the method errs on the safe side, so it may miss real "
                "effects.",
                after_pass);
        case CheckVerdict::inconclusive:
            return advise("Do not yet rely on",
                          "the check could not tell how often the method errs on this cohort.",
                          after_inconclusive(analysis, calibration));
        case CheckVerdict::fail:
            break;
    }
    return advise("Do not use",
                  "on this cohort's null data sets, the method too often finds what is not there.",
                  after_failure(procedure.method));
}

std::vector<std::string> describe(const Cohort& cohort, const Analysis& analysis,
                                  const Calibration& calibration) {
    std::vector<std::string> lines;
    for (const NullResult& null : calibration.nulls) lines.push_back(describe(cohort, analysis, null));
    if (std::ranges::count(calibration.nulls, NullKind::toroidal_shift, &NullResult::kind) == 0)
        lines.emplace_back("No toroidal shift was run, and permutations cannot expose a spurious slope.");
    if (std::ranges::count(calibration.nulls, NullKind::label_permutation, &NullResult::kind) == 0 &&
        analysis.fit.comparison.kind != Comparison::Kind::pooled)
        lines.emplace_back(
            "No permutation was run, and shifts do not keep the real differences between patients' slopes.");
    return lines;
}

std::string title_of(const NullResult& null) {
    if (null.kind == NullKind::label_permutation) return "Label permutation";
    return null.is_pooled ? "Toroidal shift, pooled test" : "Toroidal shift";
}

}  // namespace spide
