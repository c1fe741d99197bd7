// What `spide fit --check` found.

#include <fmt/format.h>

#include <cmath>

#include "report/fit/sections.hpp"
#include "spide/analysis/verdict.hpp"

namespace spide::report {
namespace {

TextTable criteria_table(const Calibration& calibration) {
    TextTable table{
        "Criteria",
        "Z is the normal deviate with a triplet's p-value. Its size is the root mean square over niches and "
        "null data sets, and of that the median over a fifth of each index type's genes; it is 1 for a "
        "calibrated test. The intervals allow for the chance in the choice of null data sets. A criterion "
        "passes if its value is within the limits, and its interval rules out a gross error: a share of "
        "twice the "
        "limit, or a size outside 0.8 to 1.2.",
        {{"Null"}, {"Criterion"}, {"Value", true}, {"90% interval", true}, {"Limits", true}, {"Verdict"}}};
    const auto range = [](Interval interval) {
        return TextCell{
            std::isnan(interval.low) ? "" : fmt::format("{:.2f} to {:.2f}", interval.low, interval.high)};
    };
    for (const NullResult& null : calibration.nulls) {
        std::string title = title_of(null);
        const auto add = [&](std::string name, const Criterion& criterion, Interval limits) {
            if (std::isnan(criterion.value)) return;
            table.rows.push_back(
                {{{std::exchange(title, "")},
                  {std::move(name)},
                  {fmt::format("{:.3f}", criterion.value)},
                  range(criterion.interval),
                  range(limits),
                  {std::string(name_of(criterion.verdict)), criterion.verdict == CheckVerdict::fail}}});
        };
        add(fmt::format("Share of {} data sets with a call at {}", null.with_calls.total, check_level),
            null.calls, {0, null.call_limit});
        constexpr std::array<std::string_view, n_abundance_bands> bands{"rarest", "second", "third", "fourth",
                                                                        "most abundant"};
        for (std::size_t band = 0; band < n_abundance_bands; ++band)
            add(fmt::format("Size of Z, {} fifth of the genes", bands[band]), null.spread[band],
                spread_limits);
    }
    return table;
}

TextTable index_table(const Cohort& cohort, const Analysis& analysis, const Calibration& calibration) {
    TextTable table{"Null data sets with a call, by index type",
                    "The verdict is on all types together, as they stand in triplets.csv. These counts show "
                    "where the calls come from; ▲ marks a type that fails by itself.",
                    {{"Index"}}};
    for (const NullResult& null : calibration.nulls) table.headings.push_back({title_of(null), true});
    for (std::size_t k = 0; k < analysis.dropout.size(); ++k) {
        TextRow row{{{cohort.types[analysis.dropout[k].type]}}};
        for (const NullResult& null : calibration.nulls) {
            const Proportion own = null.by_index[k];
            row.cells.push_back(
                {own.total == 0 ? "not tested" : fmt::format("{} of {}", own.count, own.total),
                 judge_calls(own, null.call_limit).verdict == CheckVerdict::fail});
        }
        table.rows.push_back(std::move(row));
    }
    return table;
}

}  // namespace

Section check_section(const Cohort& cohort, const Analysis& analysis, const Calibration& calibration) {
    Section section{"Calibration"};
    section.blocks.emplace_back(
        Paragraph{"The method was fitted again to data sets made from this cohort, in which there is nothing "
                  "to find. A toroidal shift moves each section's densities against its counts, and exposes "
                  "slopes that spatial patterns alone produce. A label permutation shuffles the conditions "
                  "among the patients of a stratum. Both are balanced, so that real effects cancel."});
    for (std::string& line : describe(cohort, analysis, calibration))
        section.blocks.emplace_back(Paragraph{std::move(line)});
    if (TextTable table = criteria_table(calibration); !table.rows.empty()) {
        section.blocks.emplace_back(std::move(table));
        section.blocks.emplace_back(index_table(cohort, analysis, calibration));
    }
    return section;
}

}  // namespace spide::report
