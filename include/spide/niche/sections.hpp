#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// The cells that share one frame of coordinates, and their bounding box.
struct TissueSection {
    std::vector<std::uint32_t> cells;  ///< Ascending, and at least one.
    double left = 0;
    double right = 0;
    double bottom = 0;
    double top = 0;

    [[nodiscard]] double width() const { return right - left; }
    [[nodiscard]] double height() const { return top - bottom; }
};

/// One for each (sample, section), in the order of their first cells.
[[nodiscard]] std::vector<TissueSection> tissue_sections(std::span<const Cell> cells);

}  // namespace spide
