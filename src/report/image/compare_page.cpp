#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "report/image/compare_tests.hpp"
#include "report/image/parts.hpp"
#include "spide/stats/summary.hpp"

namespace spide::report {
namespace {

/// The names of a contrast's first few calls, by their p-values.
std::string strongest_calls(const compare::Results& results, std::size_t contrast) {
    constexpr std::size_t max_named = 3;
    std::vector<std::pair<double, std::size_t>> calls;
    for (std::size_t j = 0; const linear::ContrastTest& test : results.fits.contrasts[contrast]) {
        if (results.is_called(test)) calls.emplace_back(test.p, j);
        ++j;
    }
    std::ranges::sort(calls);
    std::vector<std::string> names;
    for (const auto& [p, j] : std::span(calls).first(std::min(calls.size(), max_named)))
        names.push_back(results.measured.name(j));
    return fmt::to_string(fmt::join(names, ", "));
}

Section findings_section(const compare::Results& results) {
    TextTable table{
        "Calls in each contrast",
        fmt::format("At FDR {}. In a contrast's name, - means \"minus\" and | means \"within\". A name "
                    "with * asks whether one difference changes with the other factor.",
                    results.options.fdr),
        {{"Contrast"}, {"Tested", true}, {"Called", true}, {"Strongest calls"}}};
    for (std::size_t c = 0; c < results.fits.contrasts.size(); ++c) {
        table.rows.push_back({{{results.sheet.design.contrasts[c].name},
                               {std::to_string(results.n_tested(c))},
                               {std::to_string(results.n_called(c))},
                               {strongest_calls(results, c)}}});
    }
    Section section{"Summary", {std::move(table)}};
    for (const auto& [text, is_warning] : results.measured.notes)
        section.blocks.emplace_back(Paragraph{text, is_warning});
    return section;
}

Section rois_section(const compare::Results& results) {
    std::vector<Panel> panels;
    for (std::size_t i = 0; i < results.measured.samples.size(); ++i) {
        const compare::SampleFacts& sample = results.measured.samples[i];
        const std::string& name = results.sheet.rows[i].name;
        panels.push_back({fmt::format("{} ({})", name, sample.n_pixels),
                          heatmap_of(sample.picture, brightness_scale()),
                          {{"sample", name}}});
    }
    const bool has_markers = !results.options.markers.empty() || !results.options.lowered.empty();
    Section section{"Regions of interest"};
    add_gallery(
        section,
        {.title = "Each sample's ROI",
         .what = fmt::format("The ROI in outline, on the image of {}. Its pixels are counted in brackets.",
                             has_markers ? "the markers" : "all ions together"),
         .how = "To correct one, edit its roi_ file and run spide compare on samples.csv.",
         .setting = "Each image is scaled to its own 99th percentile, before normalisation.",
         .square = true},
        std::move(panels));
    return section;
}

Figure offset_figure(std::span<const compare::FileFacts> files) {
    constexpr std::size_t max_named = 24;
    Plot plot{.x = {.label = "File", .column = "file"},
              .y = {.label = "Offset, ppm", .column = "offset_ppm", .includes = {-1, 1}},
              .series = {{Mark::dots, Ink::plain}},
              .guide = Guide{"the list", 0.0}};
    Series& dots = plot.series.front();
    for (const compare::FileFacts& file : files) {
        if (files.size() <= max_named) plot.x.names.push_back(file.path.stem());
        dots.x.push_back(static_cast<double>(dots.x.size() + (files.size() <= max_named ? 0 : 1)));
        dots.y.push_back(file.offset_ppm);
        dots.labels.push_back(file.path.filename());
    }
    std::vector<double> known = dots.y;
    std::erase_if(known, [](double offset) { return std::isnan(offset); });
    return {
        .title = "Mass offsets",
        .what = "For each file, the median over its features of their m/z there less their m/z on the list.",
        .how =
            "A file beyond half the tolerance loses peaks. Offsets that follow the condition point to a "
            "batch.",
        .finding = fmt::format("They run from {:.2f} to {:.2f} ppm.", quantile(known, 0), quantile(known, 1)),
        .rows = {{"", {{"", std::move(plot)}}}}};
}

/// The filters remove just the features that one group has and another lacks.
void add_untested(Section& section, const compare::Results& results) {
    constexpr std::size_t max_rows = 30;
    const std::vector<const compare::ListedFeature*> uneven = results.measured.untested_uneven();
    if (uneven.empty()) return;

    const linear::Design& design = results.sheet.design;
    TextTable table{"Not tested, but more frequent in one group",
                    fmt::format("The filters removed {} such; features.csv has all. To test them, add {}.",
                                uneven.size(), compare::options_for_rare),
                    {{"Feature"}}};
    for (const linear::Cell cell : design.cells)
        table.headings.push_back({design.name_of(cell), true, "ROI pixels that have it"});
    for (const auto* feature : std::span(uneven).first(std::min(uneven.size(), max_rows))) {
        TextRow row{{{feature->name}}};
        for (const double share : feature->detected)
            row.cells.push_back({fmt::format("{:.0f}%", 100 * share)});
        table.rows.push_back(std::move(row));
    }
    section.blocks.emplace_back(std::move(table));
}

Section features_section(const compare::Results& results) {
    Section section{"Masses and filters"};
    if (results.measured.files.empty()) return section;
    section.blocks.emplace_back(offset_figure(results.measured.files));
    add_untested(section, results);
    return section;
}

Section subjects_section(const compare::Results& results) {
    Section section{"Subjects needed"};
    if (results.needed.empty()) return section;
    const compare::Options& options = results.options;
    const linear::Comparison& first = results.needed.front().comparison;
    TextTable table{
        "Subjects for a further study",
        fmt::format(
            "In each group, for {:g}% power at FDR {} with {:g} unchanged features for each changed one, "
            "which tests each at {:.2g}. They hold for a feature with the median mean and variances of "
            "this study. Use the t rule: the normal formula of Rogers et al. asks for too few.",
            100 * options.power, options.fdr, options.nulls, first.alpha),
        {{"Comparison"},
         {"Change", true},
         {"Difference", true},
         {"t rule", true, "Subjects"},
         {"Normal formula", true, "Subjects"}}};
    for (const compare::SubjectsNeeded& each : results.needed) {
        table.rows.push_back({{{each.comparison.within_subjects ? "within subjects" : "between subjects"},
                               {fmt::format("{:g}%", each.percent)},
                               {fmt::format("{:.3g}", each.comparison.difference)},
                               {each.by_t ? std::to_string(*each.by_t) : "over a million"},
                               {fmt::format("{:.7g}", std::ceil(each.by_normal))}}});
    }
    section.blocks.emplace_back(std::move(table));
    return section;
}

}  // namespace

Page compare_page(const compare::Results& results, const Invocation& invocation) {
    return page_of("An imaging study",
                   {findings_section(results), rois_section(results), contrasts_section(results),
                    features_section(results), subjects_section(results)},
                   invocation);
}

}  // namespace spide::report
