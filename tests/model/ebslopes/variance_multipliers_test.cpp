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

class ScatterMultipliers : public test::EachTarget {};
SPIDE_TEST_EACH_TARGET(ScatterMultipliers);

TEST_P(ScatterMultipliers, EqualPlainEmOverTheGenesThatCount) {
    Stream stream{Seed{1}, Purpose::counts};
    std::vector<TileScatter> tiles(3);
    std::vector<Grid> of_residuals;
    std::vector<Grid> of_both;
    for (auto& [residuals, whole, usable] : tiles) {
        residuals = {Doubles::all(NAN), Doubles::all(4), Doubles::all(1.5)};
        whole = {Doubles::all(NAN), Doubles::all(4.5), Doubles::all(1.75)};
        for (std::size_t lane = 1; lane < tile_width; ++lane) {
            usable[lane] = 1;
            residuals.observed[lane] = 4 * std::exp(stream.normal());
            of_residuals.push_back(likelihoods(residuals.observed[lane], 4, 1.5));
            whole.observed[lane] = residuals.observed[lane] + 0.7;
            of_both.push_back(likelihoods(residuals.observed[lane] + 0.35, 4.25, 1.625));
        }
    }

    const auto found = scatter_multipliers(tiles);

    Grid shares{0.1, 0.1, 1, 0.1, 0.01, 0.003, 0.001};
    for (int iteration = 0; iteration < 100; ++iteration) {
        Grid counts{0, 0, 10, 0, 0, 0, 0};
        for (const Grid& gene : of_residuals) counts += shares * gene / (shares * gene).sum();
        shares = counts.max(1e-12);
    }
    for (std::size_t gene = 0; const Doubles& tile : found) {
        for (std::size_t lane = 1; lane < tile_width; ++lane) {
            const Grid weights = shares * of_both[gene++];
            EXPECT_NEAR(tile[lane], (weights * multipliers()).sum() / weights.sum(), 1e-10);
        }
    }
}

}  // namespace
}  // namespace spide
