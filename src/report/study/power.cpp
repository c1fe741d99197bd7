// The figures of the `power` and `pql` families: what is found, and at what cost in time?

#include "report/study/measures.hpp"
#include "report/study/sections.hpp"

namespace spide::report {
namespace {

constexpr const char* joined_name = "power_by_category and power_fdr";

Measure niche_specificity() {
    return share("niche_spec", "Niche specificity");
}

Chart power_chart(const Scope& scope) {
    return {
        .title = "False calls, recall and raw power",
        .what =
            "The share of calls that are false, over all pairs of types (FDP; 0 in a data set with no call), "
            "the share of planted effects that are called (recall), and the share of planted genes with p < "
            "0.05 (raw power).",
        .how = "More recall is better only in an arm whose FDP stays under the dotted line.",
        .table = joined_name,
        .measures = {fdp_of_all(scope.results.fdr), recall(), raw_power()},
        .x = scope.along()};
}

Chart unjudged_chart(const Scope& scope) {
    return {
        .title = "The planted pair, and calls that are not judged",
        .what =
            "The share of false calls on the planted pair of types alone; the share of calls that count as "
            "neither true nor false, such as a planted gene's with another "
            "niche type; and the share of called planted genes whose first-ranked niche is the planted one.",
        .how =
            "A user does not know the planted pair, so its FDP flatters an arm that errs on other pairs. "
            "Where many calls are not judged, a low FDP says little about the niche that a call names.",
        .table = "power_fdr",
        .measures = {fdp_of_pair(scope.results.fdr), not_judged(), right_lead()},
        .x = scope.along()};
}

Chart specificity_chart(const Scope& scope) {
    return {.title = "Recall and niche specificity",
            .what =
                "Recall, and the share of planted genes whose strongest association is with the right niche "
                "type.",
            .how =
                "The random layout is a control with no spatial signal, where recall should be 0 and "
                "specificity that of a guess among the niche types.",
            .table = "power_by_category",
            .measures = {recall(), niche_specificity()},
            .x = scope.along()};
}

Chart category_chart(const Scope& scope) {
    const bool by_layout = scope.along() == "layout";
    const std::string what = by_layout ? "Raw power, recall and niche specificity" : "Raw power and recall";
    Chart chart{.title = "Power by gene category",
                .what = what + " among the planted markers, housekeeping genes and background genes.",
                .how =
                    "The categories share one planted effect and differ in expression, so the panels of a "
                    "row show what low counts cost.",
                .table = "power_by_category",
                .measures = {raw_power(), recall()},
                .x = scope.along(),
                .facets = {"category"}};
    if (by_layout) chart.measures.push_back(niche_specificity());
    for (Measure& measure : chart.measures) {
        measure.shown = [](const TableView& table, std::size_t row) {
            return table.text(row, "category") != "all";
        };
    }
    return chart;
}

Chart gate_chart() {
    return {
        .title = "Recall beside raw power",
        .what = "Recall against raw power, with a marker for each arm at each design point of the family.",
        .how =
            "The drop below the diagonal is what the FDR gate costs: planted genes that reach p < 0.05 "
            "but are not called.",
        .table = "power_by_category",
        .measures = {{"tpr", "Recall", Guide{"recall = raw power"}}},
        .x = "power_raw",
        .x_label = "Raw power",
        .mark = Mark::dots};
}

/// `power_fdr` with the raw power of `power_by_category`, whose rows for all genes are in the same order.
Table with_raw_power(const Results& results) {
    Table joined;
    for (const Table& table : results.store.tables) {
        if (table.name == "power_fdr") joined = table;
    }
    joined.name = joined_name;
    const TableView by_category(results.store.tables, "power_by_category");
    const std::vector<std::size_t> rows = by_category.rows_where({{"category", "all"}});
    for (const char* name : {"power_raw", "power_raw_se", "power_raw_n"}) {
        std::vector<double> values;
        values.reserve(rows.size());
        for (const std::size_t row : rows) values.push_back(by_category.number(row, name));
        joined.columns.push_back({name, std::move(values)});
    }
    return joined;
}

Measure seconds(std::string metric, std::string label) {
    return {.metric = std::move(metric), .label = std::move(label), .log = true, .includes = {}};
}

void add_pql_charts(Section& section, const Scope& scope) {
    add_chart(
        section, scope,
        {.title = "PQL on a subsample: time and variance",
         .what = "The time of a fit and its estimate of the variance between samples, against the share "
                 "of cells that the variance components use.",
         .how = "A lower share is worth using where the time falls and τ² stays level.",
         .table = "pql_timing",
         .measures = {{"elapsed", "Fit and test time (s)"}, {"tau2", "Between-sample variance τ²"}},
         .x = "re.prop"});
    add_chart(
        section, scope,
        {.title = "PQL on a subsample: accuracy",
         .what = "The correlation of the genes' t statistics with those from all cells (re.prop 1) of the "
                 "same data set.",
         .how = "At 1 the subsample ranks the genes as all cells do; the axis does not start at 0.",
         .table = "pql_accuracy",
         .measures = {{.metric = "cor",
                       .label = "Correlation of t",
                       .guide = Guide{"perfect agreement", 1},
                       .includes = {0.99}}},
         .x = "re.prop"});
}

}  // namespace

Section power_section(const Results& results) {
    Section section{"Power"};
    const Table joined = with_raw_power(results);
    for (const Scope& scope : scopes_of(results, "power")) {
        add_chart(section, scope, power_chart(scope), {&joined, 1});
        if (scope.along() == "layout") add_chart(section, scope, specificity_chart(scope));
        add_chart(section, scope, unjudged_chart(scope));
        if (scope.family.source.empty()) add_chart(section, scope, category_chart(scope));
        if (&scope.sweep != &scope.family.sweeps.back()) continue;

        Outline::Sweep whole;
        for (const Outline::Sweep& sweep : scope.family.sweeps) {
            whole.axes.insert(whole.axes.end(), sweep.axes.begin(), sweep.axes.end());
        }
        add_chart(section, {results, scope.family, whole}, gate_chart());
    }
    return section;
}

Section time_section(const Results& results) {
    Section section{"Time"};
    for (const Scope& scope : scopes_of(results, "power")) {
        add_chart(
            section, scope,
            {.title = "Time to fit and to test",
             .what = "Wall time of one fit, and of the step from its estimates to calls.",
             .how = "Times depend on the machine and its load, so compare arms and slopes on these "
                    "logarithmic axes, and not seconds.",
             .table = "timing",
             .measures = {seconds("fit_seconds", "Fit time (s)"), seconds("test_seconds", "Test time (s)")},
             .x = scope.along("n_per")});
    }
    for (const Scope& scope : scopes_of(results, "pql")) add_pql_charts(section, scope);
    return section;
}

}  // namespace spide::report
