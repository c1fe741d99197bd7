#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "report/image/parts.hpp"
#include "spide/io/segment_tables.hpp"

namespace spide::report {
namespace {

constexpr std::size_t segment_picture_side = 150;
constexpr std::size_t max_shown_fits = 8;
constexpr std::size_t max_shown_classes = 12;

std::map<Label, std::size_t> class_sizes(const Segmentation& fit) {
    std::map<Label, std::size_t> sizes;
    for (const Label label : fit.labels) ++sizes[label];
    return sizes;
}

/// Those of positive statistic, best first.
std::vector<TopFeature> best_of_class(const Segmentation& fit, Label label, std::size_t n) {
    std::vector<TopFeature> best = top_features({fit.statistics.at(label)}, n);
    std::erase_if(best, [](const TopFeature& each) { return !(each.statistic > 0); });
    return best;
}

TextTable class_table(const Image& image, std::span<const Segmentation> fits) {
    TextTable table{"The classes",
                    "class_means.csv has every feature's mean in each class.",
                    {{"Fit"}, {"Class", true}, {"Pixels", true}, {"Top features"}}};
    for (const Segmentation& fit : fits) {
        for (const auto& [label, size] : class_sizes(fit)) {
            std::string names;
            for (const TopFeature& each : best_of_class(fit, label, 5))
                names += (names.empty() ? "" : ", ") + image.features()[each.feature];
            table.rows.push_back(
                {{{name_of(fit)}, {std::to_string(label + 1)}, {std::to_string(size)}, {names}}});
        }
    }
    return table;
}

std::vector<Panel> top_ion_images(const Image& image, const Frame& frame, const Segmentation& fit) {
    std::vector<Panel> panels;
    for (const auto& [label, size] : class_sizes(fit)) {
        const std::vector<TopFeature> best = best_of_class(fit, label, 1);
        if (best.empty() || panels.size() == max_shown_classes) continue;
        const std::string& name = image.features()[best.front().feature];
        const Thumbnail picture =
            frame.brightness(marker_image(image, {{best.front().feature}, {}}), pixels_of(fit.labels, label));
        panels.push_back({fmt::format("Class {}: {}", label + 1, name),
                          heatmap_of(picture, brightness_scale()),
                          {{"class", std::to_string(label + 1)}, {"feature", name}}});
    }
    return panels;
}

}  // namespace

Page segment_page(const Image& image, std::span<const Segmentation> fits, const Markers& markers,
                  const Invocation& invocation) {
    const Frame frame(image.pixels(), segment_picture_side);
    const auto shown = fits.first(std::min(fits.size(), max_shown_fits));
    Section classes{
        "Classes",
        {Paragraph{fmt::format("{} pixels and {} features.{}", image.n_pixels(), image.n_features(),
                               shown.size() < fits.size() ? " Only the first fits are shown." : "")}}};
    classes.blocks.emplace_back(Paragraph{
        fits.front().from_markers
            ? "Class 1 is the brightest. Do not test the markers, or their isotopes, in the regions that "
              "they drew."
            : "These classes were drawn from all features, so tests of those features within them lose most "
              "of their power or mislead. To compare samples, draw the regions from markers or by hand.",
        !fits.front().from_markers});

    std::vector<Panel> maps;
    for (const Segmentation& fit : shown) {
        maps.push_back({name_of(fit),
                        heatmap_of(frame.classes(fit.labels), {"Class", "class", Scale::Kind::classes}),
                        {{"fit", name_of(fit)}}});
    }
    add_gallery(classes,
                {.title = "Each pixel's class",
                 .what = "The labels of each fit, on the image's raster.",
                 .how = "Scattered classes follow noise; a larger r smooths them.",
                 .square = true},
                std::move(maps));
    classes.blocks.emplace_back(class_table(image, shown));

    Section ions{"Ion images"};
    constexpr const char* scaled = "Each image is scaled to its own 99th percentile.";
    if (fits.front().from_markers) {
        const Thumbnail picture =
            frame.brightness(marker_image(image, markers), pixels_of(fits.front().labels, 0));
        add_gallery(ions,
                    {.title = "The markers",
                     .what = "The marker image, with the brightest class outlined.",
                     .how = "The outline should follow the region that the markers stand for.",
                     .setting = scaled,
                     .square = true},
                    {{"", heatmap_of(picture, brightness_scale())}});
    }
    add_gallery(
        ions,
        {.title = "The top feature of each class",
         .what = fmt::format("Its ion image, with the class outlined. The fit is {}.", name_of(fits.front())),
         .how = "A class that stands for a tissue has an ion that is bright within it alone.",
         .setting = fmt::format("{} At most {} classes.", scaled, max_shown_classes),
         .square = true},
        top_ion_images(image, frame, fits.front()));
    return page_of("A segmented image", {std::move(classes), std::move(ions)}, invocation);
}

}  // namespace spide::report
