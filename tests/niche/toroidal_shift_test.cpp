#include "spide/niche/toroidal_shift.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

namespace spide {
namespace {

/// The definition, over all pairs of one section's cells.
std::vector<std::size_t> plain_donors(const std::vector<Cell>& cells, Stream& shifts) {
    std::vector<Cell> moved = cells;
    for (double Cell::*axis : {&Cell::x, &Cell::y}) {
        const auto [low, high] = std::ranges::minmax(cells, {}, axis);
        const double extent = high.*axis - low.*axis;
        const double shift = shifts.uniform(0.2, 0.8) * extent;
        for (Cell& cell : moved) {
            if (extent > 0) cell.*axis = low.*axis + std::fmod(cell.*axis - low.*axis + shift, extent);
        }
    }
    std::vector<std::size_t> donors;
    for (const Cell& at : moved) {
        const auto distance = [&](const Cell& cell) { return std::hypot(cell.x - at.x, cell.y - at.y); };
        donors.push_back(
            static_cast<std::size_t>(std::ranges::min_element(cells, {}, distance) - cells.begin()));
    }
    return donors;
}

TEST(ToroidalShift, GivesTheFirstNearestCellOfTheSameSection) {
    // Whole coordinates in small boxes, so that many cells share a place. One box is a line, and one a point.
    const std::pair<std::size_t, std::size_t> sides[] = {{1000, 700}, {9, 6}, {40, 1}, {1, 1}};
    for (std::size_t map = 0; map < 10; ++map) {
        Stream stream{Seed{3}, Purpose::positions, map};
        std::vector<Cell> cells;
        std::vector<std::vector<Cell>> sections(4);
        for (std::uint32_t i = 0; i < 800; ++i) {
            const auto [width, height] = sides[i % 4];
            cells.push_back({static_cast<double>(stream.below(width)) - 20,
                             static_cast<double>(stream.below(height)) + 500, i % 4 / 2, 0, i % 2});
            sections[i % 4].push_back(cells.back());
        }

        const auto donors = toroidal_donors(cells, stream);

        for (std::size_t place = 0; place < 4; ++place) {
            for (std::size_t i = 0; const std::size_t expected : plain_donors(sections[place], stream))
                ASSERT_EQ(donors[4 * i++ + place], 4 * expected + place);
        }
    }
}

}  // namespace
}  // namespace spide
