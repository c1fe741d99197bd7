#include "model/ebslopes/variance_multipliers.hpp"

#include <Eigen/Core>
#include <cmath>

#include "spide/numerics/random.hpp"
#include "support/simd_targets.hpp"

namespace spide {
namespace {

using Grid = Eigen::Array<double, 7, 1>;

Grid multipliers() {
    return {0, 0.3, 1, 3, 10, 30, 100};
}

Grid likelihoods(double observed, double expected, double sensitivity) {
    const Grid means = (expected + (multipliers() - 1) * sensitivity).max(0.01 * expected);
    return (-expected * expected / sensitivity / 2 * (means.log() + observed / means)).exp();
}

/// The λ at the harmonic mean of the scatter's posterior mean, between two observed scatters.
double by_quadrature(const Grid& shares, double from, double to) {
    constexpr double expected = 4.25;
    constexpr double sensitivity = 1.625;
    constexpr int n_steps = 20000;
    double precision = 0;
    for (int step = 0; step < n_steps; ++step) {
        const Grid weights =
            shares * likelihoods(std::lerp(from, to, (step + 0.5) / n_steps), expected, sensitivity);
        precision += 1 / (expected + ((weights * multipliers()).sum() / weights.sum() - 1) * sensitivity);
    }
    return 1 + (n_steps / precision - expected) / sensitivity;
}

class ScatterMultipliers : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(ScatterMultipliers);

TEST_P(ScatterMultipliers, EqualPlainEmOverTheGenesThatCount) {
    Stream stream{Seed{1}, Purpose::counts};
    std::vector<TileScatter> tiles(3);
    std::vector<Grid> of_residuals;
    for (auto& [residuals, whole, usable] : tiles) {
        residuals = {Doubles::all(NAN), Doubles::all(4), Doubles::all(1.5)};
        whole = {Doubles::all(NAN), Doubles::all(4.5), Doubles::all(1.75)};
        for (std::size_t lane = 1; lane < tile_width; ++lane) {
            usable[lane] = 1;
            residuals.observed[lane] = 4 * std::exp(stream.normal());
            of_residuals.push_back(likelihoods(residuals.observed[lane], 4, 1.5));
            whole.observed[lane] = residuals.observed[lane] + 3 * std::exp(2 * stream.normal());
        }
    }

    const auto found = scatter_multipliers(tiles);

    Grid shares{0.1, 0.1, 1, 0.1, 0.01, 0.003, 0.001};
    for (int iteration = 0; iteration < 100; ++iteration) {
        Grid counts{0, 0, 10, 0, 0, 0, 0};
        for (const Grid& gene : of_residuals) counts += shares * gene / (shares * gene).sum();
        shares = counts.max(1e-12);
    }
    for (std::size_t t = 0; t < tiles.size(); ++t) {
        for (std::size_t lane = 1; lane < tile_width; ++lane) {
            const double expected =
                by_quadrature(shares, tiles[t].residuals.observed[lane], tiles[t].whole.observed[lane]);
            EXPECT_NEAR(found[t][lane], expected, 1e-5 * expected);
        }
    }
}

TEST_P(ScatterMultipliers, NeverGiveALargerDifferenceASmallerStatistic) {
    for (const double spread : {0.0, 0.3, 1.0}) {
        Stream stream{Seed{2}, Purpose::counts};
        std::vector tiles(20, TileScatter{{{}, Doubles::all(12), Doubles::all(10)}, {}, Doubles::all(1)});
        for (TileScatter& tile : tiles) {
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                tile.residuals.observed[lane] = 12 * std::exp(spread * stream.normal());
            tile.whole = tile.residuals;
        }
        double last = 0;
        for (int step = 0; step < 40; ++step) {
            const double square = std::pow(1.3, step);
            tiles[0].whole.observed[0] = tiles[0].residuals.observed[0] + square;

            const double statistic = square / (12 + 10 * (scatter_multipliers(tiles)[0][0] - 1));

            EXPECT_GT(statistic, last) << spread << ", " << square;
            last = statistic;
        }
    }
}

}  // namespace
}  // namespace spide
