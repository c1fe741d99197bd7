#include "spide/niche/toroidal_shift.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <set>

namespace spide {
namespace {

/// The definition, over all pairs of one section's cells.
std::vector<std::size_t> plain_donors(const std::vector<Cell>& cells, ToroidalShift shares) {
    std::vector<Cell> moved = cells;
    for (std::size_t k = 0; double Cell::*axis : {&Cell::x, &Cell::y}) {
        const auto [low, high] = std::ranges::minmax(cells, {}, axis);
        const double extent = high.*axis - low.*axis;
        const double shift = shares.at(k++) * extent;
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
        std::vector<ToroidalShift> shifts(4);
        for (ToroidalShift& shift : shifts) shift = {stream.uniform(), stream.uniform()};

        const auto donors = toroidal_donors(cells, shifts);

        for (std::size_t place = 0; place < 4; ++place) {
            for (std::size_t i = 0; const std::size_t expected : plain_donors(sections[place], shifts[place]))
                ASSERT_EQ(donors[4 * i++ + place], 4 * expected + place);
        }
    }
}

TEST(ToroidalShift, SpreadsEachConditionEvenlyAndEachSectionUniformly) {
    // Three samples of the reference condition, and one of the tested condition with five sections.
    Cohort cohort;
    cohort.samples = {{"", false}, {"", false}, {"", false}, {"", true}};
    for (std::uint32_t s = 0; s < 8; ++s)
        cohort.cells.push_back({0, 0, std::min(s, 3U), 0, s < 3 ? 0 : s - 3});
    std::array<double, 9> n_in_ninth{};

    for (std::size_t map = 0; map < 900; ++map) {
        const auto shifts = balanced_shifts(cohort, {Seed{3}, Purpose::toroidal_shift, map});

        for (const std::size_t axis : {0U, 1U}) {
            std::multiset<int> slots;
            for (std::size_t s = 0; s < 8; ++s)
                slots.insert(static_cast<int>(shifts.at(s)[axis] * (s < 3 ? 3 : 5)));
            ASSERT_EQ(slots, (std::multiset{0, 1, 2, 0, 1, 2, 3, 4}));
        }
        ++n_in_ninth.at(3 * static_cast<std::size_t>(3 * shifts[4][0]) +
                        static_cast<std::size_t>(3 * shifts[4][1]));
    }

    for (const double n : n_in_ninth) EXPECT_NEAR(n, 100, 38);  // Four standard deviations.
}

}  // namespace
}  // namespace spide
