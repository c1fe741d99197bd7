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

/// The definition, over all pairs of one sample's cells.
std::vector<double> plain_densities(const std::vector<Cell>& cells, double sigma) {
    const auto share = [&](const Cell& cell, double Cell::*axis) {
        const auto [low, high] = std::ranges::minmax(cells, {}, axis);
        const auto cdf = [&](double x) {
            return std::erfc((cell.*axis - x) / sigma / std::numbers::sqrt2) / 2;
        };
        return cdf(high.*axis) - cdf(low.*axis);
    };
    std::vector<double> densities(cells.size() * 3);
    for (const Cell& source : cells) {
        const double edge = share(source, &Cell::x) * share(source, &Cell::y);
        for (std::size_t i = 0; i < cells.size(); ++i) {
            const double distance = std::hypot(cells[i].x - source.x, cells[i].y - source.y) / sigma;
            if (distance <= 8)
                densities[i * 3 + source.type] += std::exp(-distance * distance / 2) / edge / 2;
        }
    }
    return densities;
}

class Density : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(Density);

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
        const auto expected = plain_densities(cells, sigma);

        const auto densities = niche_densities(one_sample(cells), sigma);

        for (std::size_t i = 0; i < expected.size(); ++i) {
            ASSERT_NEAR(densities.values[i], expected[i], 1e-10 * expected[i]) << "sigma " << sigma;
        }
    }
}

TEST_P(Density, ASingleCellCountsAHalfTowardsItsOwnType) {
    EXPECT_EQ(niche_densities(one_sample({{3, 4, 0, 1}}), 50).values, (std::vector{0.0, 0.5, 0.0}));
}

}  // namespace
}  // namespace spide
