#include "report/image/parts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spide::report {

Heatmap heatmap_of(const Thumbnail& picture, Scale scale) {
    const auto axis = [](const char* name, const std::vector<std::int64_t>& positions) {
        Axis made{name, name};
        for (const std::int64_t position : positions) made.names.push_back(std::to_string(position));
        made.ticks = {{0, made.names.front()},
                      {static_cast<double>(positions.size() - 1), made.names.back()}};
        made.own_range = true;
        return made;
    };
    Heatmap map{axis("x", picture.x), axis("y", picture.y), std::move(scale), {}, picture.outlined};
    // No eye sees more digits, and they would be most of the page.
    for (const float value : picture.values) map.values.push_back(std::round(100.0 * value) / 100);
    return map;
}

Scale brightness_scale() {
    return {"Brightness", "brightness"};
}

void add_gallery(Section& section, const Figure& figure, std::vector<Panel> panels) {
    constexpr std::size_t panels_per_figure = 24;
    constexpr std::size_t panels_per_row = 4;
    for (std::size_t first = 0; first < panels.size(); first += panels_per_figure) {
        const std::size_t end = std::min(first + panels_per_figure, panels.size());
        Figure part = figure;
        if (panels.size() > panels_per_figure) part.title += fmt::format(", {} to {}", first + 1, end);
        for (std::size_t i = first; i < end; ++i) {
            if (i % panels_per_row == 0) part.rows.emplace_back();
            part.rows.back().panels.push_back(std::move(panels[i]));
        }
        section.blocks.emplace_back(std::move(part));
    }
}

Page page_of(std::string title, std::vector<Section> sections, const Invocation& invocation) {
    sections.push_back({"Provenance",
                        {Paragraph{fmt::format("spide {}.", invocation.version)},
                         Listing{"The command", invocation.command}}});
    return {.title = std::move(title),
            .subtitle = invocation.input,
            .sections = std::move(sections),
            .is_from_store = false};
}

}  // namespace spide::report
