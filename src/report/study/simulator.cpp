// One data set of the study, drawn again, and what it looks like.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/study/cohort_summary.hpp"
#include "report/study/layouts.hpp"
#include "report/study/sections.hpp"
#include "spide/stats/summary.hpp"
#include "spide/study/cohort_settings.hpp"

namespace spide::report {
namespace {

/// A larger data set is drawn with fewer cells or samples, so that a report takes seconds.
constexpr std::size_t max_entries = 200'000'000;
constexpr std::size_t max_samples = 60;
constexpr std::size_t max_cloud_genes = 3000;
constexpr std::size_t heatmap_genes_per_group = 20;

/// In the order of GeneCategory.
constexpr std::array<const char*, 3> categories{"marker", "housekeeping", "background"};

/// The first replicate of the first `power` family, or else of any cohorts; unswept, if it has that point.
const Job* typical_job(const Results& results) {
    const auto& families = results.outline.families;
    const auto is_simulated = [](const auto& each) { return each.domain == "cohort" && each.source.empty(); };
    auto family = std::ranges::find_if(
        families, [&](const auto& each) { return is_simulated(each) && each.kind == "power"; });
    if (family == families.end()) family = std::ranges::find_if(families, is_simulated);
    if (family == families.end()) return nullptr;
    const Job* first = nullptr;
    for (const Job& job : results.study.jobs()) {
        if (job.replicate > 1) break;
        if (std::ranges::count(results.study.families(job), family->name) == 0) continue;
        if (results.study.data_set(job).assignments == family->data) return &job;
        if (!first) first = &job;
    }
    return first;
}

CohortParameters cut_down(CohortParameters p) {
    p.n_samples = std::min(p.n_samples, max_samples);
    // A cell costs as much as a thousand counts.
    while (std::max<std::size_t>(p.n_genes, 1000) * p.n_samples * p.n_per > max_entries) {
        (p.n_per > 100 || p.n_samples < 4 ? p.n_per : p.n_samples) /= 2;
    }
    return p;
}

/// The share of `values` in each of 40 bins that span `all`.
Series histogram(std::span<const double> values, std::span<const double> all, bool whole_numbers = false) {
    constexpr std::size_t n_bins = 40;
    const auto [low, high] = std::ranges::minmax(all);
    double width = high > low ? (high - low) / (n_bins - 1) : 1;
    if (whole_numbers) width = std::ceil(width);
    Series bars{.mark = Mark::bars,
                .y = std::vector<double>(static_cast<std::size_t>((high - low) / width) + 1)};
    for (std::size_t bin = 0; bin < bars.y.size(); ++bin) {
        bars.x.push_back(low + (static_cast<double>(bin) + 0.5) * width - (whole_numbers ? 0.5 : 0));
    }
    for (const double value : values) {
        bars.y[static_cast<std::size_t>((value - low) / width)] += 1 / static_cast<double>(values.size());
    }
    return bars;
}

Figure counts_figure(const CohortSummary& summary) {
    Series counts{.mark = Mark::bars, .y = {summary.count_shares.begin(), summary.count_shares.end()}};
    Axis count_axis{"Count", "count"};
    for (std::size_t count = 0; count < counts.y.size(); ++count) {
        counts.x.push_back(static_cast<double>(count));
        if (count % 3 == 0) count_axis.ticks.push_back({counts.x.back(), std::to_string(count)});
    }
    count_axis.ticks.back().label.insert(0, "≥");
    static_assert((CohortSummary::n_count_bins - 1) % 3 == 0, "the last bin must have a tick");

    const Plot entries{count_axis, {.label = "Share of entries", .column = "share", .log = true}, {counts}};
    const Plot depth{{"Total count of a cell", "depth"},
                     {.label = "Share of cells", .column = "share", .includes = {0}},
                     {histogram(summary.depths, summary.depths, true)}};
    return {.title = "Counts and depth",
            .what = "The distribution of the counts over all genes and cells, and that of the cells' totals.",
            .how =
                "The left axis is logarithmic, so a tail that flattens means more large counts than one "
                "Poisson distribution would give.",
            .finding = fmt::format("{:.1f}% of the entries are 0, and the median cell has {:.0f} counts.",
                                   100 * summary.count_shares[0], median(summary.depths)),
            .rows = {{"", {{"", entries}, {"", depth}}}}};
}

Series of_category(Series series, std::size_t category) {
    series.ink = Ink::group;
    series.name = categories[category];
    series.keys = {{"category", series.name}};
    return series;
}

Figure bcv_figure(const CohortParameters& p, const Truth& truth, const CohortSummary& summary) {
    Plot plot{{.label = "True mean count", .column = "mean", .log = true},
              {.label = "Biological CV", .column = "bcv", .includes = {0}}};
    for (std::size_t i = 0; i < categories.size(); ++i) plot.series.push_back(of_category({Mark::cloud}, i));
    const std::size_t step = (truth.genes.size() - 1) / max_cloud_genes + 1;
    std::vector<double> ratios;
    for (std::size_t gene = 0; gene < truth.genes.size(); ++gene) {
        const GeneTruth& known = truth.genes[gene];
        const double bcv = summary.genes[gene].bcv;
        if (known.effect != GeneEffect::none || std::isnan(bcv)) continue;
        if (known.psi > 0) ratios.push_back(bcv / std::sqrt(known.psi));
        if (gene % step != 0) continue;
        Series& series = plot.series[static_cast<std::size_t>(known.category)];
        series.x.push_back(known.mean);
        series.y.push_back(bcv);
    }

    Series trend{.mark = Mark::curve, .name = "true trend", .keys = {{"category", "true trend"}}};
    const auto [low, high] = std::ranges::minmax(truth.genes, {}, &GeneTruth::mean);
    for (int i = 0; i <= 50; ++i) {
        trend.x.push_back(low.mean * std::pow(high.mean / low.mean, i / 50.0));
        trend.y.push_back(p.bcv_floor + p.bcv_scale / std::sqrt(trend.x.back()));
    }
    plot.series.push_back(trend);
    return {.title = "Biological variation against the mean",
            .what =
                "Each unplanted gene's coefficient of variation beyond Poisson noise, estimated within "
                "samples and cell types, and for a marker in its own type.",
            .how =
                "Points should scatter about the trend that the simulator was given, most widely where "
                "counts are few; cells' differences in depth add a little.",
            .finding = ratios.empty() ? ""
                                      : fmt::format("The median estimate is {:.2f} times the true value.",
                                                    median(ratios)),
            .setting = step > 1 ? fmt::format("One gene in {} is drawn.", step) : "",
            .rows = {{"", {{"", plot}}}}};
}

Figure categories_figure(const Truth& truth, const CohortSummary& summary) {
    // For each category, and then for all genes.
    std::array<std::vector<double>, categories.size() + 1> levels;
    auto detections = levels;
    for (std::size_t gene = 0; gene < truth.genes.size(); ++gene) {
        if (summary.genes[gene].mean == 0) continue;
        for (const auto group : {static_cast<std::size_t>(truth.genes[gene].category), categories.size()}) {
            levels[group].push_back(std::log10(summary.genes[gene].mean));
            detections[group].push_back(summary.genes[gene].detection);
        }
    }
    const Axis share{.label = "Share of the category's genes", .column = "share", .includes = {0}};
    Plot expression{{"log₁₀ mean count", "log10_mean"}, share};
    Plot detection{{"Share of cells with a count", "detection"}, share};
    std::vector<std::string> medians;
    for (std::size_t i = 0; i < categories.size(); ++i) {
        if (levels[i].empty()) continue;
        expression.series.push_back(of_category(histogram(levels[i], levels.back()), i));
        detection.series.push_back(of_category(histogram(detections[i], detections.back()), i));
        medians.push_back(
            fmt::format("{:.1f}% of cells for {} genes", 100 * median(detections[i]), categories[i]));
    }
    return {
        .title = "Expression and detection by category",
        .what = "Genes' mean counts over all cells, and the shares of cells in which they are seen.",
        .how = "A marker is high in one cell type only, so its mean over all cells is well below its own.",
        .finding = fmt::format("Median detection is {}.", fmt::join(medians, ", ")),
        .rows = {{"", {{"", expression}, {"", detection}}}}};
}

Figure specificity_figure(const SimulatedCohort& data, const CohortSummary& summary) {
    const auto& [cohort, truth] = data;
    const std::size_t n_types = cohort.types.size();
    // Each type's markers, then the other categories. Planted genes come first in theirs, and look like
    // markers.
    std::vector<std::vector<std::size_t>> groups(n_types + 2);
    for (std::size_t gene = truth.genes.size(); gene-- > 0;) {
        const GeneTruth& known = truth.genes[gene];
        if (known.effect != GeneEffect::none && !known.marker_of) continue;
        auto& group = groups[known.marker_of ? *known.marker_of
                                             : n_types + static_cast<std::size_t>(known.category) - 1];
        if (group.size() < heatmap_genes_per_group) group.push_back(gene);
    }

    Heatmap map{{"Genes", "gene"},
                {.label = "Cell type", .column = "type", .names = cohort.types},
                {"Share of expression", "share"}};
    std::vector<std::size_t> genes;
    for (std::size_t group = 0; group < groups.size(); ++group) {
        if (groups[group].empty()) continue;
        map.x.ticks.push_back(
            {static_cast<double>(2 * genes.size() + groups[group].size() - 1) / 2,
             group < n_types ? cohort.types[group] + " markers" : categories[group - n_types + 1]});
        genes.insert(genes.end(), groups[group].rbegin(), groups[group].rend());
    }
    for (const std::size_t gene : genes) map.x.names.push_back(cohort.genes[gene]);
    for (std::size_t type = 0; type < n_types; ++type) {
        for (const std::size_t gene : genes) {
            double total = 0;
            for (const double mean : summary.genes[gene].type_means) total += std::isnan(mean) ? 0 : mean;
            map.values.push_back(summary.genes[gene].type_means[type] / total);
        }
    }
    return {.title = "Cell-type specificity",
            .what = "A gene's mean count in each cell type, as a share of the sum of those means.",
            .how = "Markers should stand out in their own type's row, and other genes should be even.",
            .setting = fmt::format("At most {} genes of each group.", heatmap_genes_per_group),
            .rows = {{"", {{"", map}}}}};
}

void add_effect_figure(Section& section, const Cohort& cohort, const CohortSummary& summary) {
    Heatmap empty{
        {"Sample", "sample"}, {"Genes", "genes"}, {"log₂ ratio", "log2_ratio", Scale::Kind::diverging}};
    for (std::size_t group = 0; group < summary.contrasts.size(); ++group) {
        empty.y.names.push_back(std::string(group < 3 ? "planted " : "other ") + categories[group % 3]);
    }
    PanelRow row;
    std::vector<double> planted_means;
    for (const bool responder : {true, false}) {
        Heatmap map = empty;
        std::vector<double> planted;
        for (std::size_t group = 0; group < summary.contrasts.size(); ++group) {
            for (std::size_t sample = 0; sample < cohort.samples.size(); ++sample) {
                if (cohort.samples[sample].responder != responder) continue;
                if (group == 0) map.x.names.push_back(std::to_string(sample + 1));
                map.values.push_back(summary.contrasts[group][sample]);
                if (group < 3 && std::isfinite(map.values.back())) planted.push_back(map.values.back());
            }
        }
        if (planted.empty()) return;
        planted_means.push_back(mean(planted));
        const std::string& condition = responder ? cohort.tested_condition : cohort.reference_condition;
        row.panels.push_back({condition, std::move(map), {{"condition", condition}}});
    }
    section.blocks.emplace_back(Figure{
        .title = "The planted effect by sample",
        .what = "The mean count of a group of genes in the half of a sample's A cells with the higher "
                "potential ρ, over that in the lower half.",
        .how = "The effect should show only in the planted rows, and only in responders; a white cell has no "
               "counts in one half.",
        .finding =
            fmt::format("In the planted rows the mean log₂ ratio is {:.2f} in responders and {:.2f} in "
                        "the others.",
                        planted_means[0], planted_means[1]),
        .rows = {row}});
}

}  // namespace

Section simulator_section(const Results& results) {
    Section section{"The simulator"};
    const Job* job = typical_job(results);
    if (!job) return section;
    const DataSet source = results.study.data_set(*job);
    const CohortParameters asked = parse_cohort_parameters(source.assignments);
    const CohortParameters drawn = cut_down(asked);
    const SimulatedCohort data = simulate_cohort(drawn, source.seed);
    const CohortSummary summary = summarise_cohort(data);

    const bool is_whole = drawn.n_samples == asked.n_samples && drawn.n_per == asked.n_per;
    section.blocks.emplace_back(Paragraph{
        fmt::format("{} with {}: {} of {}, and {} after the filter.",
                    is_whole ? "One of the study's data sets, drawn again from the stored scenario,"
                             : "A smaller copy of one of the study's data sets",
                    source.assignments.empty() ? "the default parameters"
                                               : fmt::to_string(fmt::join(source.assignments, ", ")),
                    counted(drawn.n_samples, "sample"), counted(drawn.n_per, "cell"),
                    counted(summary.genes.size(), "gene"))});
    if (!summary.genes.empty()) {
        section.blocks.emplace_back(counts_figure(summary));
        section.blocks.emplace_back(bcv_figure(drawn, data.truth, summary));
        section.blocks.emplace_back(categories_figure(data.truth, summary));
        section.blocks.emplace_back(specificity_figure(data, summary));
        if (drawn.beta != 0) add_effect_figure(section, data.cohort, summary);
    }
    section.blocks.emplace_back(layouts_figure(drawn, source.seed));
    return section;
}

}  // namespace spide::report
