#include "report/image/compare_tests.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "report/image/parts.hpp"
#include "spide/stats/summary.hpp"

namespace spide::report {
namespace {

constexpr std::size_t max_volcanoes = 48;
/// Shared by all volcanoes, and by all the panels of samples.
constexpr std::size_t max_volcano_points = 40'000;
constexpr std::size_t max_sample_points = 20'000;
constexpr std::size_t max_shown_hits = 240;
constexpr std::size_t max_listed_calls = 50;

/// A feature in a contrast.
struct Call {
    std::size_t feature = 0;
    std::size_t contrast = 0;
    const linear::ContrastTest* test = nullptr;
};

/// Strongest first.
std::vector<Call> calls_of(const compare::Results& results) {
    std::vector<Call> calls;
    for (std::size_t c = 0; c < results.fits.contrasts.size(); ++c) {
        for (std::size_t j = 0; j < results.fits.features.size(); ++j) {
            const linear::ContrastTest& test = results.fits.contrasts[c][j];
            if (results.is_called(test)) calls.push_back({j, c, &test});
        }
    }
    std::ranges::stable_sort(calls, {}, [](const Call& call) {
        return std::pair{call.test->q, call.test->p};
    });
    return calls;
}

Panel volcano_of(const compare::Results& results, std::size_t contrast, std::size_t n_points) {
    const linear::Contrast& tested = results.sheet.design.contrasts[contrast];
    const std::vector<linear::ContrastTest>& tests = results.fits.contrasts[contrast];
    const bool is_log = results.options.scale == compare::Scale::log2;
    const bool in_percent = !is_log && tested.reference && std::ranges::all_of(tests, [&](const auto& test) {
        return std::isnan(test.p) || !std::isnan(results.percent(test));
    });
    Plot plot{.x = {.label = in_percent ? "Change, %"
                             : is_log   ? "Difference, log₂"
                                        : "Difference",
                    .column = in_percent ? "percent" : "estimate",
                    .includes = {0}},
              .y = {.label = "−log₁₀ p", .column = "minus_log10_p", .includes = {0, 2}},
              .series = {{Mark::cloud, Ink::faint, "not called"}, {Mark::cloud, Ink::group, "called"}}};

    // The least p-values are all drawn, and the crowd of the others at even steps.
    std::vector<double> p(tests.size());
    std::ranges::transform(tests, p.begin(), &linear::ContrastTest::p);
    std::vector<std::size_t> order = ascending_order(p);
    std::erase_if(order, [&](std::size_t j) { return std::isnan(p[j]); });
    const std::size_t step = order.size() <= n_points ? 1 : 2 * order.size() / n_points;
    for (std::size_t rank = 0; rank < order.size(); rank += rank < n_points / 2 ? 1 : step) {
        const linear::ContrastTest& test = tests[order[rank]];
        Series& series = plot.series[results.is_called(test) ? 1 : 0];
        series.x.push_back(in_percent ? results.percent(test) : test.estimate);
        series.y.push_back(-std::log10(std::max(test.p, std::numeric_limits<double>::min())));
        series.labels.push_back(results.measured.name(order[rank]));
    }
    return {tested.name, std::move(plot), {{"contrast", tested.name}}};
}

Panel samples_of(const compare::Results& results, const Call& call) {
    const linear::Design& design = results.sheet.design;
    Plot plot{
        .x = {.column = "group"},
        .y = {.label = results.options.scale == compare::Scale::log2 ? "log₂ of the ROI mean" : "ROI mean",
              .column = "mean",
              .own_range = true},
        .series = {{Mark::dots, Ink::plain}}};
    for (const linear::Cell cell : design.cells) plot.x.names.push_back(design.name_of(cell));
    Series& dots = plot.series.front();
    for (const linear::Unit& unit : design.units) {
        for (const std::size_t sample : unit.samples) {
            dots.x.push_back(static_cast<double>(unit.cell));
            dots.y.push_back(results.values.of(call.feature)[sample]);
            dots.labels.push_back(results.sheet.rows[sample].name);
        }
    }
    const std::string& name = results.measured.name(call.feature);
    return {fmt::format("{}, q = {:.2g}", name, call.test->q), std::move(plot), {{"feature", name}}};
}

TextTable call_table(const compare::Results& results, std::span<const Call> calls) {
    TextTable table{
        "The strongest calls",
        fmt::format("{} of {}; contrasts.csv has all.", std::min(calls.size(), max_listed_calls),
                    calls.size()),
        {{"Feature"}, {"Contrast"}, {"Estimate", true}, {"SE", true}, {"Change", true}, {"q", true}}};
    for (const auto& [feature, contrast, test] : calls.first(std::min(calls.size(), max_listed_calls))) {
        const double percent = results.percent(*test);
        table.rows.push_back({{{results.measured.name(feature)},
                               {results.sheet.design.contrasts[contrast].name},
                               {fmt::format("{:.4g}", test->estimate)},
                               {fmt::format("{:.3g}", test->se)},
                               {std::isnan(percent) ? "" : fmt::format("{:+.1f}%", percent)},
                               {fmt::format("{:.2g}", test->q)}}});
    }
    return table;
}

void add_hits(Section& section, const compare::Results& results) {
    const std::vector<Call> calls = calls_of(results);
    if (calls.empty()) return;
    section.blocks.emplace_back(call_table(results, calls));

    const std::size_t most = std::min(max_shown_hits, max_sample_points / results.sheet.rows.size());
    std::vector<bool> is_hit(results.fits.features.size());
    std::size_t n_hits = 0;
    std::vector<Panel> panels;
    for (const Call& call : calls) {
        if (is_hit[call.feature]) continue;
        is_hit[call.feature] = true;
        if (++n_hits <= most) panels.push_back(samples_of(results, call));
    }
    add_gallery(
        section,
        {.title = "The samples of each hit",
         .what = "A dot for each sample, of the features that some contrast calls, with their least q.",
         .how = "Distrust a hit that rests on one sample. The dots are not adjusted for covariates.",
         .setting = n_hits > most ? fmt::format("The strongest {} of {} hits.", most, n_hits) : ""},
        std::move(panels));
}

}  // namespace

Section contrasts_section(const compare::Results& results) {
    Section section{"Contrasts"};
    const std::size_t n_contrasts = results.fits.contrasts.size();
    const std::size_t n_shown = std::min(n_contrasts, max_volcanoes);
    const std::size_t n_points = std::min<std::size_t>(4000, max_volcano_points / n_shown);
    std::vector<Panel> panels;
    for (std::size_t c = 0; c < n_shown; ++c) panels.push_back(volcano_of(results, c, n_points));

    std::string setting = fmt::format("Calls at FDR {}, in each contrast by itself.", results.options.fdr);
    if (results.fits.features.size() > n_points)
        setting +=
            fmt::format(" Beyond the {} least p-values, features are drawn at even steps.", n_points / 2);
    if (n_shown < n_contrasts) setting += fmt::format(" The first {} of {} contrasts.", n_shown, n_contrasts);
    add_gallery(
        section,
        {.title = "Volcano plots",
         .what = "Each feature's change against its p-value.",
         .how =
             "A cloud that is not centred on 0 has moved as a whole: suspect the normalisation or a batch.",
         .setting = setting},
        std::move(panels));
    add_hits(section, results);
    return section;
}

}  // namespace spide::report
