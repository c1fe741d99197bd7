#include "spide/report/plan_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/image/parts.hpp"

namespace spide::report {
namespace {

enum class PlanAxis : std::uint8_t { patients, effect };

/// Adds the recalls of one curve, and their range.
void add_recalls(Plot& plot, const std::string& name, PlanAxis along, std::span<const PlanPoint> curve) {
    Series recall{.ink = Ink::group, .name = name, .keys = {{"curve", name}, {"line", "recall"}}};
    Series low{.mark = Mark::curve, .ink = Ink::group, .name = name, .style = "range", .keys = recall.keys};
    Series high = low;
    low.keys.back().second = "low";
    high.keys.back().second = "high";
    for (const PlanPoint& point : curve) {
        recall.x.push_back(along == PlanAxis::effect ? point.effect : static_cast<double>(point.patients));
        recall.y.push_back(point.recall.value);
        recall.y_error.push_back(point.recall_se);
        recall.n.push_back(static_cast<double>(point.replicates));
        low.y.push_back(point.recall.low);
        high.y.push_back(point.recall.high);
    }
    low.x = high.x = recall.x;
    recall.style = "recall";
    plot.series.insert(plot.series.end(), {recall, low, high});
}

/// One for each number of cells and of genes.
std::vector<Panel> recall_panels(const PatientPlan& plan, const PlanResults& results, PlanAxis along) {
    const bool of_effect = along == PlanAxis::effect;
    using Curves = std::map<double, std::vector<PlanPoint>>;
    std::map<std::pair<std::size_t, std::size_t>, Curves> designs;
    std::set<std::size_t> sizes;
    for (const PlanPoint& point : results.points) {
        const bool is_shown = of_effect ? point.patients == plan.own_patients()
                                        : std::ranges::count(plan.request().effects, point.effect) > 0;
        if (!is_shown) continue;
        sizes.insert(point.patients);
        designs[{point.cells, point.genes}][of_effect ? 0 : point.effect].push_back(point);
    }
    std::vector<Panel> panels;
    for (const auto& [design, curves] : designs) {
        Plot plot{.x = of_effect ? Axis{"Effect", "effect"} : Axis{"Patients", "patients", true},
                  .y = {.label = "Recall", .column = "recall", .includes = {0, 1}},
                  .guide = Guide{"aim", plan.request().power}};
        for (const auto& [effect, curve] : curves) {
            add_recalls(plot,
                        of_effect ? fmt::format("{} patients", plan.own_patients())
                                  : fmt::format("effect {}", effect),
                        along, curve);
        }
        for (const std::size_t n : of_effect ? std::set<std::size_t>{} : sizes)
            plot.x.ticks.push_back({static_cast<double>(n), std::to_string(n)});
        const auto [cells, genes] = design;
        panels.push_back({fmt::format("{} genes, {} cells each", genes, cells),
                          std::move(plot),
                          {{"cells", std::to_string(cells)}, {"genes", std::to_string(genes)}}});
    }
    return panels;
}

TextTable design_table(const PlanResults& results) {
    TextTable table{"Every design that was simulated",
                    "plan.csv has the same. FDP is the share of false calls."};
    for (const char* heading :
         {"Patients", "Cells each", "Effect", "Genes", "Recall", "Range", "FDP", "Cohorts"})
        table.headings.push_back({heading, true});
    for (const PlanPoint& point : results.points) {
        table.rows.push_back({{{std::to_string(point.patients)},
                               {std::to_string(point.cells)},
                               {fmt::to_string(point.effect)},
                               {std::to_string(point.genes)},
                               {fmt::format("{:.2f}", point.recall.value)},
                               {fmt::format("{:.2f} to {:.2f}", point.recall.low, point.recall.high)},
                               {fmt::format("{:.2f}", point.fdp)},
                               {std::to_string(point.replicates)}}});
    }
    return table;
}

Panel trait_panel(const Likeness& likeness, std::vector<double> PilotTraits::*trait, const char* title,
                  Axis y) {
    constexpr std::size_t most_points = 200;
    const bool of_genes = trait != &PilotTraits::eigenvalues;
    y.column = "value";
    Plot plot{.x = {of_genes ? "Share of the genes above" : "Direction", "place"}, .y = std::move(y)};
    for (const auto& [name, traits] :
         {std::pair{"pilot", &likeness.pilot}, {"simulated", &likeness.simulated}}) {
        const std::vector<double>& values = traits->*trait;
        Series series{.mark = of_genes ? Mark::curve : Mark::means,
                      .ink = Ink::group,
                      .name = name,
                      .keys = {{"data", name}}};
        for (std::size_t i = 0; i < values.size(); i += 1 + values.size() / most_points) {
            series.x.push_back(static_cast<double>(i + 1) /
                               (of_genes ? static_cast<double>(values.size()) : 1));
            series.y.push_back(values[i]);
        }
        if (!values.empty()) plot.series.push_back(std::move(series));
    }
    return {title, std::move(plot), {{"trait", title}}};
}

Section likeness_section(const PatientPlan& plan, std::span<const std::string> notes) {
    const Likeness likeness = plan.likeness();
    const std::string& niche = plan.parameters().planted.effects.effect_niche.front();
    Section section{"The pilot"};
    for (const std::string& note : notes) section.blocks.emplace_back(Paragraph{note});
    section.blocks.emplace_back(Paragraph{
        plan.parameters().gene_slope_sd > 0
            ? fmt::format(
                  "Each gene's slopes were taken to vary between patients with an SD of {}, as you gave it.",
                  plan.parameters().gene_slope_sd)
            : fmt::format(
                  "Net of counting noise, the slope on {} of a gene that may respond varies between patients "
                  "with an SD of {:.2f} on its own, and of {:.2f} in programmes, of which the pilot shows "
                  "{}.",
                  niche, likeness.own_sd, likeness.programme_sd, likeness.n_programmes)});
    std::vector<Panel> panels{
        trait_panel(likeness, &PilotTraits::means, "Levels", {.label = "Mean count in a cell", .log = true}),
        trait_panel(likeness, &PilotTraits::dispersions, "Dispersions", {.label = "ψ", .includes = {0}})};
    if (!likeness.pilot.slope_scatter.empty()) {
        panels.push_back(trait_panel(likeness, &PilotTraits::slope_scatter, "Slopes",
                                     {.label = "SD between patients", .includes = {0}}));
        panels.push_back(trait_panel(likeness, &PilotTraits::eigenvalues, "Programmes",
                                     {.label = "Eigenvalue", .includes = {0}}));
    }
    add_gallery(
        section,
        {.title = "The pilot beside a simulated cohort",
         .what = "The index type's genes, measured in the same way in the pilot and in one simulated cohort "
                 "with its tissue.",
         .how = "The lines should lie close together. If the pilot's dispersions or slopes are the higher, "
                "the plan asks for too few patients.",
         .setting = "Dispersions and slopes are those of the genes that may respond, and slopes include "
                    "counting noise. Eigenvalues well above 1 are programmes."},
        std::move(panels));
    return section;
}

}  // namespace

Page plan_page(const PatientPlan& plan, const PlanResults& results, std::span<const std::string> notes,
               const Invocation& invocation) {
    Section answer{"Answer", {Paragraph{results.setting}}};
    for (const std::string& sentence : results.answers) answer.blocks.emplace_back(Paragraph{sentence});

    Section curves{"Recall"};
    const std::string setting = fmt::format(
        "ebslopes at FDR {}. Bars are the simulation's standard error; the range adds how little a pilot can "
        "tell.",
        plan.request().fdr);
    add_gallery(
        curves,
        {.title = "Recall against patients",
         .what = "The share of the responding genes that is called, by the patients of both groups together.",
         .how = "Plan for where a curve crosses the aim, or to be safe where its lower range does.",
         .setting = setting},
        recall_panels(plan, results, PlanAxis::patients));
    add_gallery(
        curves,
        {.title = "Recall against the effect",
         .what = fmt::format("The same for {} patients, by the difference of slopes.", plan.own_patients()),
         .how = "An effect is in the unit of the column estimate of spide fit.",
         .setting = setting},
        recall_panels(plan, results, PlanAxis::effect));
    curves.blocks.emplace_back(design_table(results));
    return page_of("How many patients?",
                   {std::move(answer), std::move(curves), likeness_section(plan, notes)}, invocation);
}

}  // namespace spide::report
