// The report of `spide fit`: its summary, and the tables of who is in the cohort and in its tests.

#include "spide/report/fit_page.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "report/fit/sections.hpp"
#include "spide/analysis/findings.hpp"
#include "spide/analysis/methods_text.hpp"
#include "spide/analysis/verdict.hpp"

namespace spide::report {
namespace {

constexpr std::size_t max_listed_samples = 200;
constexpr std::size_t max_listed_types = 40;
constexpr std::size_t max_letters_of_names = 40;

TextCell whole(std::size_t number, bool flagged = false) {
    return {std::to_string(number), flagged};
}

std::string glossary(double fdr) {
    return fmt::format(
        "A triplet is a gene, the type of the cells in which it is measured (the index type), and a type of "
        "their neighbours (the niche). Its slope says how fast the gene's expression rises as those "
        "neighbours get denser.\n"
        "A triplet is called if its q is at most {}. Of all calls, about {:g}% or fewer should then be "
        "false.",
        fdr, 100 * fdr);
}

Section summary_section(const FitReport& report) {
    const Cohort& cohort = report.input.cohort;
    Section section{"Summary"};
    if (const auto loss = heavy_loss(report.input)) section.blocks.emplace_back(Paragraph{*loss, true});
    std::vector<std::string> lines = describe(cohort, report.analysis);
    section.blocks.emplace_back(Paragraph{fmt::to_string(fmt::join(lines, "\n"))});
    for (std::string& warning : warnings_of(cohort, report.analysis))
        section.blocks.emplace_back(Paragraph{std::move(warning), true});
    if (report.calibration != nullptr) {
        section.blocks.emplace_back(
            Paragraph{advice_of(report.procedure, report.analysis, *report.calibration),
                      report.calibration->verdict() >= CheckVerdict::inconclusive});
    } else {
        section.blocks.emplace_back(
            Paragraph{"The error rate was not checked on this cohort, whose tissue may differ from those on "
                      "which the method was tried. Before you publish, run the command again with --check."});
    }
    section.blocks.emplace_back(Paragraph{glossary(report.analysis.fdr)});
    return section;
}

/// The reference condition first.
std::vector<std::size_t> listed_samples(const Cohort& cohort) {
    std::vector<std::size_t> samples;
    for (const ConditionGroup& group : condition_groups(cohort))
        samples.insert(samples.end(), group.samples.begin(), group.samples.end());
    samples.resize(std::min(samples.size(), max_listed_samples));
    return samples;
}

TextTable cells_table(const CohortInput& input, const Analysis& analysis) {
    const Cohort& cohort = input.cohort;
    std::vector n_cells(cohort.samples.size(), std::vector<std::size_t>(cohort.types.size()));
    for (const Cell& cell : cohort.cells) ++n_cells[cell.sample][cell.type];
    std::vector<const Dropout*> dropout_of(cohort.types.size());
    for (const Dropout& dropout : analysis.dropout) dropout_of[dropout.type] = &dropout;
    const std::size_t n_types = std::min(cohort.types.size(), max_listed_types);
    const bool has_strata = input.strata.size() > 1;
    const bool has_sections =
        std::ranges::any_of(input.sections, [](const auto& names) { return names.size() > 1; });

    TextTable table{"Cells of each sample and type",
                    "▲ marks a sample that has too few cells, and is left out of that type's tests.",
                    {{"Sample"}, {"Condition"}}};
    if (has_strata) table.headings.push_back({"Stratum"});
    if (has_sections) table.headings.push_back({"Sections", true});
    for (std::size_t type = 0; type < n_types; ++type) table.headings.push_back({cohort.types[type], true});
    for (const std::size_t i : listed_samples(cohort)) {
        const Sample& sample = cohort.samples[i];
        TextRow row{{{sample.name}, {condition_of(cohort, i)}}};
        if (has_strata) row.cells.push_back({input.strata[sample.stratum]});
        if (has_sections) row.cells.push_back(whole(input.sections[i].size()));
        for (std::size_t type = 0; type < n_types; ++type) {
            const Dropout* dropout = dropout_of[type];
            row.cells.push_back(
                whole(n_cells[i][type],
                      dropout != nullptr && dropout->participation[i] == Participation::too_few_cells));
        }
        table.rows.push_back(std::move(row));
    }
    if (table.rows.size() < cohort.samples.size() || n_types < cohort.types.size()) {
        table.caption +=
            fmt::format(" It shows {} of {} samples and {} of {} types; dropout.csv has the rest.",
                        table.rows.size(), cohort.samples.size(), n_types, cohort.types.size());
    }
    return table;
}

Section cohort_section(const FitReport& report, const Tissue& tissue) {
    return {"The cohort",
            {Paragraph{fmt::to_string(fmt::join(describe(report.input), "\n"))}, tissue,
             cells_table(report.input, report.analysis)}};
}

TextCell names_of(const Cohort& cohort, const Dropout& dropout, Participation reason) {
    std::vector<std::string_view> names;
    for (std::size_t i = 0; i < cohort.samples.size(); ++i) {
        if (dropout.participation[i] == reason) names.push_back(cohort.samples[i].name);
    }
    if (names.size() == cohort.samples.size()) return {"all"};
    std::size_t n_named = 0;
    for (std::size_t n_letters = 0; n_named < names.size() && n_letters < max_letters_of_names; ++n_named)
        n_letters += names[n_named].size() + 2;
    return {fmt::format("{}{}", fmt::join(std::span{names}.first(n_named), ", "),
                        n_named < names.size() ? fmt::format(" and {} more", names.size() - n_named) : "")};
}

TextTable dropout_table(const Cohort& cohort, const Procedure& procedure, const Analysis& analysis) {
    TextTable table{
        "Samples of each index type",
        fmt::format("▲ marks a type in which being usable follows the condition: p is below 0.05, or one "
                    "condition keeps all its samples and the other none. A sample with fewer than {} cells "
                    "of the index type is left out.{} dropout.csv names them all.",
                    procedure.method.fewest_cells(procedure.fit),
                    analysis.slopes.empty() ? ""
                                            : " One with under half of the slopes cannot tell the niches "
                                              "apart by itself; the tests still use what little it gives."),
        {{"Index"},
         {cohort.reference_condition, true, "Usable"},
         {cohort.tested_condition, true, "Usable"},
         {"Fisher's p", true},
         {"Too few cells", false, "Not usable"},
         {"No counts", false, "Not usable"},
         {"No slopes", false, "Not usable"}}};
    const auto usable = [](Proportion samples) {
        return TextCell{fmt::format("{} of {}", samples.count, samples.total)};
    };
    for (const Dropout& dropout : analysis.dropout) {
        table.rows.push_back({{{cohort.types[dropout.type], dropout.follows_condition()},
                               usable(dropout.reference),
                               usable(dropout.tested),
                               {fmt::format("{:.2g}", dropout.p)},
                               names_of(cohort, dropout, Participation::too_few_cells),
                               names_of(cohort, dropout, Participation::no_counts),
                               names_of(cohort, dropout, Participation::no_slopes)}});
    }
    if (std::ranges::none_of(cohort.samples, &Sample::responder)) {
        // One group has no second column of usable samples, and no test of them.
        table.headings.erase(table.headings.begin() + 2, table.headings.begin() + 4);
        table.headings[1] = {"Usable", true};
        for (TextRow& row : table.rows) row.cells.erase(row.cells.begin() + 2, row.cells.begin() + 4);
    }
    return table;
}

TextTable status_table(const Cohort& cohort, const Analysis& analysis) {
    constexpr std::pair<TripletStatus, const char*> reasons[] = {
        {TripletStatus::too_few_samples, "Too few samples"},
        {TripletStatus::not_estimable, "Not estimable"},
        {TripletStatus::no_counts, "No counts"},
        {TripletStatus::too_sparse, "Too sparse"}};
    TextTable table{
        "Triplets of each index type",
        "A triplet that was not tested is no evidence of a lack of effect. It is not estimable if the cohort "
        "cannot tell it from the other terms, as when the niche type is absent from one condition.",
        {{"Index"}, {"Tested", true}, {"Called", true}, {"Failed", true}}};
    for (const auto& [status, heading] : reasons) table.headings.push_back({heading, true, "Not tested"});
    for (const IndexPairs& index : index_pairs(analysis.fit)) {
        TripletCounts counts;
        for (std::size_t gene = 0; gene < analysis.fit.n_genes; ++gene)
            counts.add(index.of(analysis.tests, analysis.fit, gene), analysis.fdr);
        TextRow row{{{cohort.types[index.type]},
                     whole(counts.n_tested),
                     whole(counts.n_called),
                     whole(counts.n_failed)}};
        for (const auto& [status, heading] : reasons) row.cells.push_back(whole(counts.not_tested[status]));
        table.rows.push_back(std::move(row));
    }
    return table;
}

std::string page_title(const Cohort& cohort, const Comparison& comparison) {
    if (comparison.kind == Comparison::Kind::pooled) return "Genes that follow a niche";
    if (comparison.kind == Comparison::Kind::trend) return "Slopes that follow the condition";
    return fmt::format("{} against {}", cohort.tested_condition, cohort.reference_condition);
}

}  // namespace

Page fit_page(const FitReport& report) {
    const Cohort& cohort = report.input.cohort;
    const Analysis& analysis = report.analysis;
    const Procedure& procedure = report.procedure;
    Page page{page_title(cohort, analysis.fit.comparison),
              fmt::format("{}, fitted by {} with sigma {}", report.name, procedure.method.name,
                          fmt::join(procedure.fit.sigma, ", "))};
    page.is_from_store = false;
    const ShownTissue shown(report.input);
    page.sections = {
        summary_section(report),
        calls_section(cohort, analysis, shown),
        cohort_section(report, shown.tissue),
        {"Who was left out", {dropout_table(cohort, procedure, analysis), status_table(cohort, analysis)}},
        tests_section(cohort, analysis)};
    if (report.calibration != nullptr)
        page.sections.push_back(check_section(cohort, analysis, *report.calibration));
    page.sections.push_back(
        {"Provenance",
         {Paragraph{fmt::format("spide {}, seed {}.", report.version, procedure.seed.value)},
          Listing{"The command", report.command}}});
    page.sections.push_back(
        {"Methods", {Paragraph{methods_paragraph(cohort, procedure, analysis, report.version)}}});
    return page;
}

}  // namespace spide::report
