#include "model/ebslopes/variance_multipliers.hpp"

#include <algorithm>
#include <array>
#include <numeric>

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

/// The distribution of some genes' scatters at each multiplier.
struct ScatterModel {
    HWY_INLINE ScatterModel(DoubleVec expected, DoubleVec sensitivity, DoubleVec usable)
        : informative(hn::And(usable > splat(0.0), hn::Min(sensitivity, expected) > splat(0.0))),
          half_df(splat(0.5) * expected * expected / sensitivity) {
        // Sampling error never vanishes, whatever the approximation says at λ = 0.
        for (std::size_t k = 0; k < grid_size; ++k)
            means[k] =
                hn::Max(hn::MulAdd(splat(multipliers[k] - 1), sensitivity, expected), splat(0.01) * expected);
    }

    /// Sets them relative to each gene's largest, whose log it returns. They are flat for a gene that does
    /// not count.
    HWY_INLINE DoubleVec likelihoods(DoubleVec observed, Grid<DoubleVec>& values) const {
        for (std::size_t k = 0; k < grid_size; ++k)
            values[k] = hn::IfThenElseZero(
                informative, hn::Neg(half_df) * (hn::Log(DoubleTag{}, means[k]) + observed / means[k]));
        auto largest = values[0];
        for (const DoubleVec& value : values) largest = hn::Max(largest, value);
        for (DoubleVec& value : values) value = hn::Exp(DoubleTag{}, hn::Max(value - largest, splat(-200.0)));
        return largest;
    }

    /// log Σ share · mean · likelihood. Its derivative in `observed` is −half_df over the posterior mean of
    /// the means.
    [[nodiscard]] HWY_INLINE DoubleVec log_moment(DoubleVec observed, const Grid<double>& shares) const {
        Grid<DoubleVec> values;
        const auto largest = likelihoods(observed, values);
        auto sum = splat(0.0);
        for (std::size_t k = 0; k < grid_size; ++k)
            sum = hn::MulAdd(splat(shares[k]) * means[k], values[k], sum);
        return largest + hn::Log(DoubleTag{}, sum);
    }

    hn::Mask<DoubleTag> informative;
    DoubleVec half_df;
    Grid<DoubleVec> means{};
};

Grid<Doubles> residual_likelihoods(const TileScatter& tile) {
    Grid<Doubles> all;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        const ScatterModel model(load(tile.residuals.expected, lane), load(tile.residuals.sensitivity, lane),
                                 load(tile.usable, lane));
        Grid<DoubleVec> values;
        model.likelihoods(load(tile.residuals.observed, lane), values);
        for (std::size_t k = 0; k < grid_size; ++k) store(values[k], all[k], lane);
    }
    return all;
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
    for (const TileScatter& tile : tiles) data.push_back(residual_likelihoods(tile));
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

/// Those of the genes from `lane` on. A gene that does not count gets `prior_mean`.
DoubleVec effective_multipliers(const TileScatter& tile, std::size_t lane, const Grid<double>& shares,
                                double prior_mean) {
    // Of the expected scatter. Over a shorter way, rounding would swamp the difference below.
    constexpr double least_reach = 1e-3;
    const auto half = splat(0.5);
    const auto expected = half * (load(tile.whole.expected, lane) + load(tile.residuals.expected, lane));
    const auto sensitivity =
        half * (load(tile.whole.sensitivity, lane) + load(tile.residuals.sensitivity, lane));
    const auto middle = half * (load(tile.whole.observed, lane) + load(tile.residuals.observed, lane));
    const auto reach =
        hn::Max(hn::Abs(middle - load(tile.residuals.observed, lane)), splat(least_reach) * expected);

    const ScatterModel model(expected, sensitivity, load(tile.usable, lane));
    const auto fall = model.log_moment(middle - reach, shares) - model.log_moment(middle + reach, shares);
    const auto mean = model.half_df * (reach + reach) / fall;
    const auto multiplier =
        hn::Min(hn::Max(splat(1.0) + (mean - expected) / sensitivity, splat(0.0)), splat(multipliers.back()));
    return hn::IfThenElse(hn::And(model.informative, fall > splat(0.0)), multiplier, splat(prior_mean));
}

}  // namespace

void scatter_multipliers(std::span<const TileScatter> tiles, std::span<Doubles> values) {
    const Grid<double> shares = fit_shares(tiles);
    const double prior_mean = std::inner_product(shares.begin(), shares.end(), multipliers.begin(), 0.0) /
                              std::accumulate(shares.begin(), shares.end(), 0.0);
    for (std::size_t t = 0; t < tiles.size(); ++t) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            store(effective_multipliers(tiles[t], lane, shares, prior_mean), values[t], lane);
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(scatter_multipliers);

std::vector<Doubles> scatter_multipliers(std::span<const TileScatter> tiles) {
    std::vector<Doubles> values(tiles.size());
    HWY_DYNAMIC_DISPATCH(scatter_multipliers)(tiles, values);
    return values;
}

}  // namespace spide
#endif
