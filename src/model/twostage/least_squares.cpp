#include "model/twostage/least_squares.hpp"

#include <algorithm>
#include <numeric>

#include "model/pass/moments.hpp"
#include "model/twostage/log_expression.hpp"
#include "spide/numerics/lane_systems.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

constexpr double least_covariate_variance = 1e-10;
constexpr double least_residual_variance = 1e-12;
/// Covariates are held in single precision, so a smaller share of one's variance is rounding.
constexpr double dependence_tolerance = 1e-10;

/// What all genes share in one population: the factored Gram matrix of its centred covariates.
struct Regression {
    LaneSystems gram;
    double residual_df;
};

Regression prepare(const Populations& populations, const Population& population, const SystemShape& shape) {
    const auto n = static_cast<double>(population.size());
    const auto product = [&](std::size_t a, std::size_t b) {
        return std::inner_product(
            populations.centred(a) + population.begin, populations.centred(a) + population.end,
            populations.centred(b) + population.begin, 0.0, std::plus{}, std::multiplies<double>{});
    };
    Regression regression{LaneSystems(shape), n - 1};
    std::vector<std::size_t> varying;
    for (std::size_t a = 0; a < populations.n_covariates(); ++a) {
        if (product(a, a) <= least_covariate_variance * (n - 1)) continue;
        varying.push_back(a);
        for (const std::size_t b : varying)
            regression.gram.entries()[shape.entry(b, a)] = Doubles::all(product(a, b));
    }
    regression.gram.factor(dependence_tolerance);
    for (const std::size_t a : varying) regression.residual_df -= regression.gram.dependent(a, 0) ? 0 : 1;
    regression.residual_df = std::max(regression.residual_df, 1.0);
    return regression;
}

/// One tile's sums of expression e in every population: Σ e·x for each term, and Σ e².
struct Sums {
    std::vector<Doubles> scores;
    std::vector<Doubles> squares;
};

Sums sum_tile(const CountMatrix::Tile& counts, const Populations& populations,
              std::span<const float> row_scales) {
    const std::size_t n_populations = populations.all().size();
    Sums sums{std::vector<Doubles>(n_populations * populations.n_terms()),
              std::vector<Doubles>(n_populations)};
    ChunkValues values;
    Floats origin{};
    for (const Chunk& chunk : populations.chunks()) {
        const auto scales = row_scales.subspan(chunk.begin, chunk.size);
        load_counts(counts, populations, chunk, values);
        // Measured from the population's first cell, a bright gene's squares do not cancel in single
        // precision.
        if (chunk.begin == populations.all()[chunk.population].begin) {
            origin = values[0];
            Doubles unused{};
            to_log_expression({&origin, 1}, scales, Floats{}, unused);
        }
        to_log_expression(std::span{values}.first(chunk.size), scales, origin,
                          sums.squares[chunk.population]);
        add_scores(populations, chunk, values, sums.scores);
    }
    return sums;
}

/// For each population, the residual variance and then the slopes.
std::vector<Floats> solve(Sums sums, const Populations& populations,
                          std::span<const Regression> regressions) {
    std::vector<Floats> results;
    results.reserve(sums.scores.size());
    std::vector<Doubles> slopes(populations.n_covariates());
    for (std::size_t h = 0; h < regressions.size(); ++h) {
        const Doubles total = sums.scores[h * populations.n_terms()];
        const auto scores = std::span{sums.scores}.subspan(h * populations.n_terms() + 1, slopes.size());
        for (std::size_t k = 0; k < slopes.size(); ++k) {
            const double centre = populations.centres(h)[k];
            slopes[k] = scores[k] =
                make_lanes<double>([&](std::size_t g) { return scores[k][g] - centre * total[g]; });
        }
        regressions[h].gram.solve(slopes);

        const double per_cell = 1 / static_cast<double>(populations.all()[h].size());
        Doubles rss = make_lanes<double>(
            [&](std::size_t g) { return sums.squares[h][g] - total[g] * total[g] * per_cell; });
        for (std::size_t k = 0; k < slopes.size(); ++k) {
            for (std::size_t g = 0; g < tile_width; ++g) rss[g] -= slopes[k][g] * scores[k][g];
        }
        const double per_df = 1 / regressions[h].residual_df;
        results.push_back(make_lanes<float>(
            [&](std::size_t g) { return std::max(rss[g] * per_df, least_residual_variance); }));
        for (const Doubles& slope : slopes)
            results.push_back(make_lanes<float>([&](std::size_t g) { return slope[g]; }));
    }
    return results;
}

}  // namespace

PopulationSlopes::PopulationSlopes(const CountMatrix& counts, const Populations& populations,
                                   std::span<const float> cell_scales)
    : n_terms_(populations.n_terms()), tiles_(counts.n_tiles()) {
    const std::size_t n = populations.n_covariates();
    const SystemShape shape(n);
    std::vector<Regression> regressions;
    std::vector<Doubles> inverse(n * n);
    for (const Population& population : populations.all()) {
        regressions.emplace_back(prepare(populations, population, shape)).gram.invert_last(n, inverse);
        for (std::size_t k = 0; k < n; ++k) unscaled_variances_.push_back(inverse[k * n + k][0]);
    }

    std::vector<float> row_scales(populations.n_rows());
    std::ranges::transform(populations.cells(), row_scales.begin(),
                           [&](std::uint32_t cell) { return cell_scales[cell]; });
    parallel_for(tiles_.size(), [&](std::size_t tile) {
        tiles_[tile] = solve(sum_tile(counts.tile(tile), populations, row_scales), populations, regressions);
    });
}

}  // namespace spide
