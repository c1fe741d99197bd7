#pragma once

#include <vector>

#include "spide/report/image_pages.hpp"
#include "spide/segment/thumbnail.hpp"

/// What the reports of `spide compare` and `spide segment` share.
namespace spide::report {

[[nodiscard]] Heatmap heatmap_of(const Thumbnail& picture, Scale scale);

/// Of Frame::brightness.
[[nodiscard]] Scale brightness_scale();

/// Adds `figure` with the panels, or several like it where they are too many for one.
void add_gallery(Section& section, const Figure& figure, std::vector<Panel> panels);

[[nodiscard]] Page page_of(std::string title, std::vector<Section> sections, const Invocation& invocation);

}  // namespace spide::report
