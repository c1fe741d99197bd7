// The figures of the `null`, `ctresp` and `combiner` families: are errors as rare as promised?

#include <algorithm>
#include <set>

#include "report/study/measures.hpp"
#include "report/study/sections.hpp"

namespace spide::report {
namespace {

Chart type1_chart(const Scope& scope) {
    return {.title = "Type-I error",
            .what = "The share of null genes with p < 0.05 in data sets where nothing is planted.",
            .how =
                "A calibrated arm follows the dotted line; above it p-values are too small, and below it "
                "they are conservative.",
            .table = "null_type1",
            .measures = {error_rate("type1", "Type-I error", nominal_alpha)},
            .x = scope.along("S")};
}

/// The same, with a panel for each arm that was run in more than one way.
Chart contrast_chart(const Scope& scope, std::vector<std::string> styles) {
    Chart chart = type1_chart(scope);
    if (std::ranges::count(styles, chart.x) > 0) return {};
    chart.styles = std::move(styles);
    if (!chart.x.empty()) chart.facets = {"method"};
    chart.min_styles = 2;
    return chart;
}

Chart df_chart(const Scope& scope) {
    Chart chart = contrast_chart(scope, {"df.method"});
    chart.title = "Type-I error by df method";
    chart.what =
        "Type-I error of each arm that has a choice, with its t statistics referred to "
        "Satterthwaite's or to the between-sample degrees of freedom.";
    chart.how =
        "An arm's two results come from the same fits, so the gap between them is due to the degrees "
        "of freedom alone.";
    return chart;
}

Chart design_chart(const Scope& scope) {
    if (std::ranges::count(scope.varied(), "design") == 0) return {};
    std::vector<std::string> styles{"design"};
    if (std::ranges::count(scope.changed_options(), "design") > 0) styles = scope.changed_options();
    Chart chart = contrast_chart(scope, styles);
    chart.title = "Type-I error by design";
    chart.what =
        "Type-I error of each arm that was run with both designs: celltype-response, which gives each "
        "cell type its own response to the condition, and niche-only, which does not.";
    chart.how =
        "An arm's two results come from the same data sets; the better calibrated lies nearer the "
        "dotted line.";
    return chart;
}

Chart switches_chart(const Scope& scope) {
    std::set<std::string> arms;
    bool has_switch = false;
    for (const Outline::Arm& arm : scope.family.arms) {
        const bool is_switch =
            arm.method == "nested-only" || arm.method == "converged-only" || arm.method == "nested-converged";
        if (is_switch || arm.method == "intercept") arms.insert(arm.name);
        has_switch = has_switch || is_switch;
    }
    if (!has_switch) return {};
    Chart chart = type1_chart(scope);
    chart.title = "The nested and converged switches";
    chart.what =
        "Type-I error of the random-intercept model with an intercept for each cell type within a "
        "sample (nested), with each gene fitted to convergence (converged), or with both.";
    chart.how = "A line's distance from that of the plain intercept method is what its switches change.";
    chart.measures.front().shown = [arms](const TableView& table, std::size_t row) {
        return arms.contains(table.text(row, "method"));
    };
    chart.min_series = 2;
    return chart;
}

Chart qq_chart() {
    return {.title = "Null p-values against the uniform distribution",
            .what =
                "Quantiles of the null genes' p-values, pooled over the replicates, against those of uniform "
                "p-values; curves may leave the axis, which ends at 10 at most.",
            .how =
                "A curve above the diagonal has too many small p-values, and its right end, though it rests "
                "on few genes, is what decides false discoveries.",
            .table = "null_qq",
            .measures = {{.metric = "observed",
                          .label = "Observed −log₁₀ p",
                          .guide = Guide{"uniform p-values"},
                          .cap = 10}},
            .x = "expected",
            .x_label = "Expected −log₁₀ p",
            .mark = Mark::curve,
            .square = true};
}

Chart any_call_chart(const Scope& scope) {
    return {.title = "False discoveries where nothing is planted",
            .what = "The share of null data sets in which any triplet of any gene is called.",
            .how =
                "Every call is false here, so this share is the false discovery rate and should not exceed "
                "the dotted line.",
            .table = "null_fdr",
            .measures = {error_rate("any_call", "Share with a false call", scope.results.fdr)},
            .x = scope.along("S")};
}

Chart ctresp_chart(const Scope& scope) {
    Chart chart{.title = "A flat response taken for a niche effect",
                .what =
                    "The share of genes called among those that respond to the condition in the index type "
                    "whatever its neighbours.",
                .how = "None of them depends on the niche, so every call is spurious and the ideal is 0.",
                .table = "ctresp",
                .measures = {{"spurious", "Spurious call rate"}},
                .x = scope.along("beta_ct")};
    if (chart.x != "design") chart.styles = {"design"};
    return chart;
}

}  // namespace

Section calibration_section(const Results& results) {
    Section section{"Calibration"};
    for (const Scope& scope : scopes_of(results, "null")) {
        for (const Chart& chart : {type1_chart(scope), df_chart(scope), qq_chart(), any_call_chart(scope),
                                   design_chart(scope), switches_chart(scope)}) {
            add_chart(section, scope, chart);
        }
    }
    for (const Scope& scope : scopes_of(results, "ctresp")) add_chart(section, scope, ctresp_chart(scope));
    return section;
}

Section combiner_section(const Results& results) {
    Section section{"Cauchy against Brown"};
    for (const Scope& scope : scopes_of(results, "combiner")) {
        Chart chart{.title = "FDP of each combiner",
                    .what =
                        "The share of calls that are false, over all pairs of types and on the planted pair "
                        "alone, at each nominal FDR, when a gene's p-values are "
                        "combined by Cauchy's or by Brown's method.",
                    .how =
                        "An FDP above the dotted line breaks the promised FDR; where beta is 0, it is the "
                        "share of data sets with any such call.",
                    .table = "combiner",
                    .measures = {fdp_of_all(std::nullopt), fdp_of_pair(std::nullopt)},
                    .x = "fdr",
                    .styles = {"combine"}};
        add_chart(section, scope, chart);
        chart.title = "Recall of each combiner";
        chart.what = "The share of planted genes that are called at each nominal FDR.";
        chart.how = "Among combiners that keep the promised FDR, the higher line is better.";
        chart.measures = {recall()};
        add_chart(section, scope, chart);
    }
    return section;
}

}  // namespace spide::report
