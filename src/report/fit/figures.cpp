// The figures of a cohort's tests. None has more points for more genes.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "report/fit/sections.hpp"
#include "spide/analysis/methods_text.hpp"
#include "spide/stats/summary.hpp"

namespace spide::report {
namespace {

constexpr std::size_t max_indexes = 24;
constexpr std::size_t n_bins = 20;
/// A volcano plot names so many calls, and so many of the smallest p-values whether called or not. Of the
/// other triplets it draws one in each cell of a grid.
constexpr std::size_t max_named_calls = 60;
constexpr std::size_t n_named_anyway = 10;
constexpr double grid_side = 50;

void add_panel(Figure& figure, Panel panel, std::size_t n_columns) {
    if (figure.rows.empty() || figure.rows.back().panels.size() == n_columns) figure.rows.emplace_back();
    figure.rows.back().panels.push_back(std::move(panel));
}

/// The places of an index type's tested triplets.
std::vector<std::size_t> tested_triplets(const Fit& fit, std::span<const TripletTest> tests,
                                         const IndexPairs& index) {
    std::vector<std::size_t> triplets;
    for (std::size_t first = index.first; first < tests.size(); first += fit.pairs.size()) {
        for (std::size_t i = first; i < first + index.size; ++i) {
            if (tests[i].status == TripletStatus::ok) triplets.push_back(i);
        }
    }
    return triplets;
}

Plot histogram(std::span<const TripletTest> tests, std::span<const std::size_t> triplets) {
    Series bars{.mark = Mark::bars, .y = std::vector<double>(n_bins)};
    for (std::size_t bin = 0; bin < n_bins; ++bin)
        bars.x.push_back((static_cast<double>(bin) + 0.5) / n_bins);
    for (const std::size_t i : triplets)
        ++bars.y[std::min(static_cast<std::size_t>(tests[i].p * n_bins), n_bins - 1)];
    for (double& height : bars.y) height *= n_bins / static_cast<double>(triplets.size());
    return {{"p", "p"},
            {.label = "Density", .column = "density", .includes = {0, 2}, .own_range = true},
            {std::move(bars)},
            Guide{"uniform p-values", 1}};
}

double height_of(const TripletTest& test) {
    return -std::log10(std::max(test.p, 1e-300));
}

/// The largest estimate that a volcano plot shows. A rare niche has huge estimates, which say nothing.
/// The triplets are sorted by p.
double reach_of(const Analysis& analysis, std::span<const std::size_t> triplets) {
    std::vector<double> sizes;
    double reach = 0;
    for (const std::size_t i : triplets) {
        sizes.push_back(std::abs(analysis.tests[i].estimate));
        if (sizes.size() <= n_named_anyway || analysis.tests[i].called(analysis.fdr))
            reach = std::max(reach, sizes.back());
    }
    return std::max(reach, std::min(3 * quantile(sizes, 0.75), std::ranges::max(sizes)));
}

Plot volcano(const Cohort& cohort, const Analysis& analysis, std::vector<std::size_t> triplets) {
    std::vector<double> p(triplets.size());
    std::ranges::transform(triplets, p.begin(), [&](std::size_t i) { return analysis.tests[i].p; });
    std::vector<std::size_t> order = ascending_order(p);
    for (std::size_t& place : order) place = triplets[place];
    triplets = std::move(order);
    const double reach = reach_of(analysis, triplets);
    const double top = std::max(height_of(analysis.tests[triplets.front()]), 4.0);
    // Unnamed and named points that are not called, and then those that are.
    std::vector<Series> layers;
    for (const bool is_called : {false, true}) {
        for (const Mark mark : {Mark::cloud, Mark::dots}) {
            layers.push_back({mark,
                              is_called ? Ink::group : Ink::faint,
                              is_called ? "called" : "not called",
                              "",
                              {{"called", is_called ? "TRUE" : "FALSE"}}});
        }
    }
    const double x_step = reach > 0 ? 2 * reach / grid_side : 1;
    const auto side = static_cast<std::size_t>(grid_side) + 1;
    std::vector<bool> is_taken(2 * side * side);
    for (std::size_t rank = 0; const std::size_t i : triplets) {
        const TripletTest& test = analysis.tests[i];
        const bool is_called = test.called(analysis.fdr);
        const bool is_named =
            rank++ < n_named_anyway || (is_called && layers.back().x.size() < max_named_calls);
        if (std::abs(test.estimate) > reach) continue;
        const auto column = static_cast<std::size_t>((test.estimate + reach) / x_step);
        const auto row = static_cast<std::size_t>(height_of(test) / top * grid_side);
        const std::size_t place = ((is_called ? side : 0) + row) * side + column;
        if (is_taken[place] && !is_named) continue;
        is_taken[place] = true;
        Series& series = layers[(is_called ? 2 : 0) + (is_named ? 1 : 0)];
        series.x.push_back(test.estimate);
        series.y.push_back(height_of(test));
        if (!is_named) continue;
        series.labels.push_back(fmt::format("{} near {}", cohort.genes[analysis.gene_of(i)],
                                            cohort.types[analysis.pair_of(i).niche]));
    }
    Plot plot{{.label = analysis.fit.comparison.kind == Comparison::Kind::pooled ? "Mean slope"
                                                                                 : "Difference in slope",
               .column = "estimate",
               .includes = {-reach, reach},
               .own_range = true},
              {.label = "−log₁₀ p", .column = "minus_log10_p", .includes = {0, top}, .own_range = true},
              std::move(layers)};
    std::erase_if(plot.series, [](const Series& series) { return series.x.empty(); });
    return plot;
}

/// The places in index_pairs() of the types that figures show, ascending: the tested ones or, of many, those
/// with the smallest p.
std::vector<std::size_t> shown_indexes(const Analysis& analysis) {
    const auto indexes = index_pairs(analysis.fit);
    std::vector<std::pair<double, std::size_t>> ranked;
    for (std::size_t k = 0; k < indexes.size(); ++k) {
        const auto triplets = tested_triplets(analysis.fit, analysis.tests, indexes[k]);
        if (triplets.empty()) continue;
        const auto p_of = [&](std::size_t i) { return analysis.tests[i].p; };
        ranked.emplace_back(p_of(std::ranges::min(triplets, {}, p_of)), k);
    }
    std::ranges::sort(ranked);
    std::vector<std::size_t> shown;
    for (std::size_t rank = 0; rank < std::min(ranked.size(), max_indexes); ++rank)
        shown.push_back(ranked[rank].second);
    std::ranges::sort(shown);
    return shown;
}

}  // namespace

Section tests_section(const Cohort& cohort, const Analysis& analysis) {
    const auto indexes = index_pairs(analysis.fit);
    const auto shown = shown_indexes(analysis);
    const std::string setting = shown.size() == indexes.size()
                                    ? ""
                                    : fmt::format(
                                          "It shows {} of the {} index types: those that were tested or, of "
                                          "more than {}, those with the smallest p.",
                                          shown.size(), indexes.size(), max_indexes);
    const bool is_pooled = analysis.fit.comparison.kind == Comparison::Kind::pooled;
    Figure condition{.title = "P-values",
                     .what = fmt::format("The p-values for {}, over all genes and niches of each index type.",
                                         is_pooled ? "a mean slope" : "a difference between the conditions"),
                     .how =
                         "Effects make a peak at 0 beside a flat rest. A slope across the whole range is a "
                         "sign of miscalibration, and a rise towards 1 of a conservative test.",
                     .setting = setting};
    Figure pooled{.title = "P-values of the pooled test",
                  .what = "The p-values for a mean slope, over the patients of both conditions.",
                  .how = "Many genes can have one, so a high peak at 0 is no fault.",
                  .setting = setting};
    Figure volcanoes{
        .title = "Volcano plots",
        .what = fmt::format(
            "Each triplet's p-value against its estimate, for each index type. The estimate is {}.",
            meaning_of_estimate(cohort, analysis.fit.comparison)),
        .how = "Point at a large dot for its gene and niche. Calls follow q, which need not follow p alone.",
        .setting =
            "Of points that would overlap, only one is drawn. Each panel spans the calls, the ten smallest "
            "p-values and three times the upper quartile of the estimates' sizes; it leaves out what lies "
            "beyond. " +
            setting};
    for (const std::size_t k : shown) {
        const std::string& type = cohort.types[indexes[k].type];
        const auto add = [&](Figure& figure, Plot plot) {
            add_panel(figure, {type, std::move(plot), {{"index", type}}}, 4);
        };
        auto triplets = tested_triplets(analysis.fit, analysis.tests, indexes[k]);
        add(condition, histogram(analysis.tests, triplets));
        add(volcanoes, volcano(cohort, analysis, std::move(triplets)));
        triplets = tested_triplets(analysis.fit, analysis.pooled(), indexes[k]);
        if (!triplets.empty()) add(pooled, histogram(analysis.pooled(), triplets));
    }
    Section section{"Tests"};
    for (Figure* figure : {&condition, &pooled, &volcanoes}) {
        if (!figure->rows.empty()) section.blocks.emplace_back(std::move(*figure));
    }
    return section;
}

}  // namespace spide::report
