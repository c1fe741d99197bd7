#include "model/ebslopes/variance_multipliers.hpp"

#include <algorithm>
#include <array>

#include "model/ebslopes/constants.hpp"
#include "numerics/lane_sums.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/variance_multipliers.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h, as each of Highway's -inl headers must be.
#include <hwy/contrib/math/math-inl.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

constexpr std::array multipliers = ebslopes_constants.multipliers;
constexpr std::size_t grid_size = multipliers.size();
template <class T>
using Grid = std::array<T, grid_size>;

constexpr Grid<double> prior_genes{0, 0, ebslopes_constants.typical_genes, 0, 0, 0, 0};
static_assert(multipliers[2] == 1);

/// Relative to each gene's largest. They are flat for a gene that does not count.
Grid<Doubles> likelihoods(const Scatter& scatter, const Doubles& usable) {
    Grid<Doubles> values;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const auto expected = load(scatter.expected, lane);
        const auto sensitivity = load(scatter.sensitivity, lane);
        const auto zero = splat(0.0);
        const auto informative =
            hn::And(load(usable, lane) > zero, hn::And(sensitivity > zero, expected > zero));
        const auto half_df = splat(0.5) * expected * expected / sensitivity;
        Grid<DoubleVec> losses;
        for (std::size_t k = 0; k < grid_size; ++k) {
            // Sampling error never vanishes, whatever the approximation says at λ = 0.
            const auto mean =
                hn::Max(hn::MulAdd(splat(multipliers[k] - 1), sensitivity, expected), splat(0.01) * expected);
            losses[k] = hn::IfThenElseZero(
                informative, half_df * (hn::Log(DoubleTag{}, mean) + load(scatter.observed, lane) / mean));
        }
        auto least = losses[0];
        for (const DoubleVec& loss : losses) least = hn::Min(least, loss);
        for (std::size_t k = 0; k < grid_size; ++k)
            store(hn::Exp(DoubleTag{}, hn::Max(least - losses[k], splat(-200.0))), values[k], lane);
    }
    return values;
}

HWY_INLINE DoubleVec weighted_sum(const Grid<Doubles>& values, const Grid<double>& weights,
                                  std::size_t lane) {
    auto sum = splat(0.0);
    for (std::size_t k = 0; k < grid_size; ++k)
        sum = hn::MulAdd(splat(weights[k]), load(values[k], lane), sum);
    return sum;
}

/// By EM, from a start that puts most genes at λ = 1.
Grid<double> fit_shares(std::span<const TileScatter> tiles) {
    constexpr int n_iterations = 100;
    std::vector<Grid<Doubles>> data;
    data.reserve(tiles.size());
    for (const TileScatter& tile : tiles) data.push_back(likelihoods(tile.residuals, tile.usable));
    Grid<double> shares{0.1, 0.1, 1, 0.1, 0.01, 0.003, 0.001};
    for (int iteration = 0; iteration < n_iterations; ++iteration) {
        Grid<Doubles> sums{};
        for (std::size_t t = 0; t < tiles.size(); ++t) {
            for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
                const auto scale = load(tiles[t].usable, lane) / weighted_sum(data[t], shares, lane);
                for (std::size_t k = 0; k < grid_size; ++k)
                    add_to(scale * load(data[t][k], lane), sums[k], lane);
            }
        }
        for (std::size_t k = 0; k < grid_size; ++k)
            shares[k] = std::max(prior_genes[k] + shares[k] * sum_over_lanes(sums[k]), 1e-12);
    }
    return shares;
}

Scatter halfway(const TileScatter& tile) {
    const auto mean_of = [&](Doubles Scatter::*part) {
        return make_lanes<double>(
            [&](std::size_t lane) { return ((tile.residuals.*part)[lane] + (tile.whole.*part)[lane]) / 2; });
    };
    return {mean_of(&Scatter::observed), mean_of(&Scatter::expected), mean_of(&Scatter::sensitivity)};
}

}  // namespace

void scatter_multipliers(std::span<const TileScatter> tiles, std::span<Doubles> means) {
    const Grid<double> shares = fit_shares(tiles);
    Grid<double> moments;
    std::ranges::transform(shares, multipliers, moments.begin(), std::multiplies{});
    for (std::size_t t = 0; t < tiles.size(); ++t) {
        const Grid<Doubles> values = likelihoods(halfway(tiles[t]), tiles[t].usable);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            store(weighted_sum(values, moments, lane) / weighted_sum(values, shares, lane), means[t], lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(scatter_multipliers);

std::vector<Doubles> scatter_multipliers(std::span<const TileScatter> tiles) {
    std::vector<Doubles> means(tiles.size());
    HWY_DYNAMIC_DISPATCH(scatter_multipliers)(tiles, means);
    return means;
}

}  // namespace spide
#endif
