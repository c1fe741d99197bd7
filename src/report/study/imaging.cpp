#include <fmt/format.h>

#include <algorithm>

#include "report/study/measures.hpp"
#include "report/study/pictures.hpp"
#include "report/study/sections.hpp"

namespace spide::report {
namespace {

/// Each takes a megabyte or two.
constexpr std::size_t max_pictured_scopes = 2;
constexpr std::size_t max_table_rows = 200;

void add_confusion(Section& section, const Scope& scope) {
    const TableView confusion(scope.results.store.tables, "msi_confusion");
    const std::vector<std::size_t> rows =
        select_rows(scope.results, confusion, scope.family.name, scope.sweep.name, {});
    if (rows.empty()) return;
    TextTable table{
        .title = "Confusion table" + scope.suffix(),
        .caption = fmt::format("Features at FDR {}, as means over the replicates ± one standard error.",
                               scope.results.fdr),
        .headings = {{"Arm"}}};
    if (rows.size() > max_table_rows) table.caption += fmt::format(" The first {} rows.", max_table_rows);
    const std::vector<std::string> varied = scope.varied();
    for (const std::string& key : varied) table.headings.push_back({key});
    table.headings.insert(table.headings.end(), {{"Called (TP)", true, "Differential"},
                                                 {"Missed (FN)", true, "Differential"},
                                                 {"Called (FP)", true, "Null"},
                                                 {"Not called (TN)", true, "Null"},
                                                 {"Replicates", true}});
    for (const std::size_t row : std::span(rows).first(std::min(rows.size(), max_table_rows))) {
        const std::string arm = confusion.text(row, "method");
        std::vector<TextCell> cells{{arm}};
        for (const std::string& key : varied) cells.push_back({confusion.text(row, key)});
        for (const char* count : {"tp", "fn", "fp", "tn"}) {
            const Estimate estimate = estimate_of(confusion, row, count);
            cells.push_back({estimate.text(1) + note_of_short_n(scope.results, estimate.df + 1)});
        }
        cells.push_back({confusion.text(row, "tp_n")});
        table.rows.push_back({std::move(cells), arm});
    }
    section.blocks.emplace_back(std::move(table));
}

void add_charts(Section& section, const Scope& scope) {
    add_chart(
        section, scope,
        {.title = "Recall and FDP of differential features",
         .what = "The share of the differential features that are called, and the share of the calls that "
                 "are false, when each arm chooses the ROI that is tested.",
         .how = "An oracle is given the true ROI, so the gap to it is what segmentation costs.",
         .table = "msi_confusion",
         .measures = {recall(), error_rate("fdp", "FDP", scope.results.fdr)},
         .x = scope.along()});
    add_chart(section, scope,
              {.title = "How well the ROI is found",
               .what = "The mean score and size of the ROI in the samples that an arm keeps.",
               .how = "The score is 1 for the true ROI and 0 for pixels taken at random.",
               .table = "msi_roi",
               .measures = {{"score", "ROI score"}, {"size", "ROI size (pixels)"}},
               .x = scope.along()});
}

/// The hypotheses lie side by side, in a row for each stratum.
void add_design_charts(Section& section, const Scope& scope) {
    const std::string tested =
        " with p < 0.05. A is treated against control in one tissue, and B one tissue against the other in "
        "the treated.";
    add_chart(
        section, scope,
        {.title = "False positives by replicate and model",
         .what = "The share of the unchanged features" + tested,
         .how = "Judge a test by the stratum all. The other two are chosen by their estimated variances, "
                "which moves the rate by itself.",
         .table = "msi_design",
         .measures = {error_rate("fpr", "False-positive rate", nominal_alpha)},
         .x = scope.along(),
         .facets = {"stratum", "hypothesis"}});
    add_chart(section, scope,
              {.title = "Power by replicate and model",
               .what = "The share of the changed features" + tested,
               .how = "Power counts only where the false-positive rate holds.",
               .table = "msi_design",
               .measures = {share("tpr", "Power")},
               .x = scope.along(),
               .facets = {"stratum", "hypothesis"}});
}

void add_roi_study(Section& section, const Results& results) {
    const std::vector<Scope> scopes = scopes_of(results, "msi");
    if (scopes.empty()) return;
    const Table replicates = results.study.replicate_table(results.store.records);
    for (std::size_t i = 0; i < scopes.size(); ++i) {
        if (i < max_pictured_scopes) add_pictures(section, scopes[i], TableView(replicates));
        add_confusion(section, scopes[i]);
        add_charts(section, scopes[i]);
    }
}

}  // namespace

Section imaging_section(const Results& results) {
    Section section{"Imaging"};
    add_roi_study(section, results);
    for (const Scope& scope : scopes_of(results, "msi-design")) add_design_charts(section, scope);
    return section;
}

}  // namespace spide::report
