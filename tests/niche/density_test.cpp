#include "spide/niche/density.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "spide/numerics/random.hpp"
#include "support/reference_case.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

Cohort one_sample(std::vector<Cell> cells) {
    Cohort cohort;
    cohort.cells = std::move(cells);
    cohort.samples = {{"S1", true}};
    cohort.types = {"A", "B", "C"};
    return cohort;
}

/// The definition, over all pairs of one section's cells, at the first `n_targets` of them.
std::vector<double> plain_densities(const std::vector<Cell>& cells, double sigma, std::size_t n_targets) {
    const auto along_x = std::ranges::minmax(cells, {}, &Cell::x);
    const auto along_y = std::ranges::minmax(cells, {}, &Cell::y);
    const auto share = [&](const Cell& cell, double Cell::*axis) {
        const Cell low = (axis == &Cell::x ? along_x : along_y).min;
        const Cell high = (axis == &Cell::x ? along_x : along_y).max;
        const auto cdf = [&](double x) {
            return std::erfc((cell.*axis - x) / sigma / std::numbers::sqrt2) / 2;
        };
        return high.*axis == low.*axis ? 1 : cdf(high.*axis) - cdf(low.*axis);
    };
    std::vector<double> densities(n_targets * 3);
    for (const Cell& source : cells) {
        const double edge = share(source, &Cell::x) * share(source, &Cell::y);
        for (std::size_t i = 0; i < n_targets; ++i) {
            const double distance = std::hypot(cells[i].x - source.x, cells[i].y - source.y) / sigma;
            if (distance <= 8)
                densities[i * 3 + source.type] += std::exp(-distance * distance / 2) / edge / 2;
        }
    }
    return densities;
}

class Density : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Density);

TEST_P(Density, NarrowLogsFollowTheDefinitionInDenseSparseAndFarTissue) {
    Stream stream{{9}, Purpose::positions};
    for (const auto& [width, offset] : {std::pair{300.0, 0.0}, {3e4, 0}, {3e6, 0}, {900, 1e9}}) {
        std::vector<Cell> cells(700);
        for (Cell& cell : cells)
            cell = {offset + stream.uniform(0, width), stream.uniform(0, 400), 0, stream.bits() % 3};

        const auto found = narrow_log_densities(one_sample(cells), 50);

        for (std::size_t i = 0; const double density : plain_densities(cells, 50, cells.size()))
            ASSERT_NEAR(found->values[i++], std::log1p(density), 1e-5) << width;
    }
}

TEST_P(Density, OnlyATrueCopyOfASectionSharesItsDensities) {
    Stream stream{{4}, Purpose::positions};
    std::vector<Cell> first(60);
    for (Cell& cell : first) cell = {stream.uniform(0, 300), stream.uniform(0, 300), 0, stream.bits() % 3};
    std::vector sections(4, first);
    std::ranges::reverse(sections[1]);
    sections[2][7].type = (first[7].type + 1) % 3;
    sections[3][7].x = first[8].x;
    std::vector<Cell> cells;
    std::vector<double> expected;
    for (std::uint32_t number = 0; number < sections.size(); ++number) {
        for (Cell& cell : sections[number]) cell.section = number;
        std::ranges::copy(sections[number], std::back_inserter(cells));
        std::ranges::copy(plain_densities(sections[number], 50, first.size()), std::back_inserter(expected));
    }

    const NicheDensities densities = niche_densities(one_sample(cells), 50);

    for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(densities.values[i], expected[i], 1e-9) << i;
}

TEST_P(Density, MatchesSpatstatOnTheReferenceCase) {
    const Cohort& cohort = test::reference_cohort();
    const auto reference = test::reference_table("niche_sigma50");

    const NicheDensities densities = niche_densities(cohort, 50);

    for (std::size_t type = 0; type < cohort.types.size(); ++type) {
        const auto expected = reference.numbers(cohort.types[type]);
        for (std::size_t cell = 0; cell < expected.size(); ++cell) {
            ASSERT_NEAR(densities.at(cell, type), expected[cell], 1e-8 * expected[cell]);
        }
    }
}

TEST_P(Density, MissesNoNeighbourAtAnyBandwidth) {
    Stream stream{Seed{5}, Purpose::positions};
    std::vector<Cell> cells(403);
    for (Cell& cell : cells) {
        cell = {stream.uniform(-300, 700), stream.uniform(1e5, 1e5 + 400), 0,
                static_cast<std::uint32_t>(stream.below(2))};
    }
    for (const double sigma : {0.5, 6.0, 30.0, 2000.0}) {
        const auto expected = plain_densities(cells, sigma, cells.size());

        const auto densities = niche_densities(one_sample(cells), sigma);

        for (std::size_t i = 0; i < expected.size(); ++i) {
            ASSERT_NEAR(densities.values[i], expected[i], 1e-10 * expected[i]) << "sigma " << sigma;
        }
    }
}

TEST_P(Density, EachSectionStandsAloneWhateverItsShape) {
    Stream stream{Seed{6}, Purpose::positions};
    // A square, a strip over it, two lines, a heap at one place, and a square with strays far away.
    const std::pair<double, double> sides[] = {{300, 300}, {900, 40}, {500, 0}, {0, 500}, {0, 0}, {200, 200}};
    std::vector<std::vector<Cell>> sections(std::size(sides));
    Cohort cohort = one_sample({});
    cohort.samples.push_back({"S2", false});
    for (std::uint32_t i = 0; i < 60 * sections.size(); ++i) {
        const auto place = static_cast<std::uint32_t>(i % std::size(sides));
        const double stray = place == 5 && i < 18 ? 1e6 * (i - 10.0) : 0;
        cohort.cells.push_back({stream.uniform(0, sides[place].first) + stray,
                                stream.uniform(0, sides[place].second), place / 3,
                                static_cast<std::uint32_t>(stream.below(3)), place % 3});
        sections[place].push_back(cohort.cells.back());
    }

    const auto densities = niche_densities(cohort, 30);

    for (std::size_t place = 0; place < sections.size(); ++place) {
        const auto expected = plain_densities(sections[place], 30, 60);
        for (std::size_t i = 0; i < expected.size(); ++i) {
            // A stray at 10^6 costs the coordinates some digits.
            ASSERT_NEAR(densities.at(i / 3 * sections.size() + place, i % 3), expected[i],
                        1e-8 * expected[i]);
        }
    }
}

TEST(CrowdedDensity, StaysNearTheDefinition) {
    // A crowd across a corner of four grids, with one type in a corner of it, amid a thin scatter and strays.
    Stream stream{Seed{7}, Purpose::positions};
    std::vector<Cell> cells{{0, 0, 0, 2}, {1e7, 1e6, 0, 2}, {320, 320, 0, 0}, {640, 320, 0, 0}};
    while (cells.size() < 300) cells.push_back({stream.uniform(200, 450), stream.uniform(200, 450), 0, 0});
    while (cells.size() < 16'000) {
        const Cell cell{stream.uniform(295, 345), stream.uniform(295, 345)};
        cells.push_back({cell.x, cell.y, 0, cell.x + cell.y < 620 ? 1U : 0U});
    }
    const auto expected = plain_densities(cells, 10, 500);

    const auto densities = niche_densities(one_sample(cells), 10);

    double largest_gap = 0;
    for (std::size_t i = 0; i < expected.size(); ++i)
        largest_gap =
            std::max(largest_gap, std::abs(std::log1p(densities.values[i]) - std::log1p(expected[i])));
    EXPECT_LT(largest_gap, 1e-6);
    EXPECT_GT(largest_gap, 1e-10) << "the case is not crowded enough to reach the grid";
    EXPECT_EQ(densities.at(2, 2), 0);
}

TEST_P(Density, ACellTakesItsDonorsRow) {
    Cohort cohort = one_sample({{0, 0, 0, 0}, {10, 30, 0, 1}, {70, 20, 0, 2}});
    const auto own = niche_densities(cohort, 50);
    cohort.density_donors = {2, 0, 0};

    const auto taken = niche_densities(cohort, 50);

    for (std::size_t i = 0; i < 9; ++i)
        EXPECT_EQ(taken.values[i], own.at(cohort.density_donors[i / 3], i % 3));
}

TEST_P(Density, ASingleCellCountsAHalfTowardsItsOwnType) {
    EXPECT_EQ(niche_densities(one_sample({{3, 4, 0, 1}}), 50).values, (std::vector{0.0, 0.5, 0.0}));
}

}  // namespace
}  // namespace spide
