#include "model/stratum_slopes.hpp"

#include <algorithm>
#include <numeric>

#include "model/log_expression.hpp"
#include "model/moments.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/sparse_matrix.hpp"

namespace spide {
namespace {

constexpr double least_covariate_variance = 1e-10;
constexpr double least_residual_variance = 1e-12;
/// Covariates are held in single precision, so a smaller share of one's variance is rounding.
constexpr double dependence_tolerance = 1e-10;

/// What all genes share in one stratum: the factored Gram matrix of its centred covariates.
struct Regression {
    SparseMatrix gram;
    double residual_df;
};

Regression prepare(const Strata& strata, const Stratum& stratum, const SparseShape& shape) {
    const auto n = static_cast<double>(stratum.size());
    const auto product = [&](std::size_t a, std::size_t b) {
        return std::inner_product(strata.centred(a) + stratum.begin, strata.centred(a) + stratum.end,
                                  strata.centred(b) + stratum.begin, 0.0, std::plus{},
                                  std::multiplies<double>{});
    };
    Regression regression{SparseMatrix(shape), n - 1};
    std::vector<std::size_t> varying;
    for (std::size_t a = 0; a < strata.n_covariates(); ++a) {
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

/// One tile's sums of expression e in every stratum: Σ e·x for each term, and Σ e².
struct Sums {
    std::vector<Doubles> scores;
    std::vector<Doubles> squares;
};

Sums sweep(const CountMatrix::Tile& counts, const Strata& strata, std::span<const float> row_scales) {
    const std::size_t n_strata = strata.strata().size();
    Sums sums{std::vector<Doubles>(n_strata * strata.n_terms()), std::vector<Doubles>(n_strata)};
    RunValues values;
    Floats origin{};
    for (const Run& run : strata.runs()) {
        const auto scales = row_scales.subspan(run.begin, run.size);
        load_counts(counts, strata, run, values);
        // Measured from the stratum's first cell, a bright gene's squares do not cancel in single precision.
        if (run.begin == strata.strata()[run.stratum].begin) {
            origin = values[0];
            Doubles unused{};
            to_log_expression({&origin, 1}, scales, Floats{}, unused);
        }
        to_log_expression(std::span{values}.first(run.size), scales, origin, sums.squares[run.stratum]);
        add_scores(strata, run, values, sums.scores);
    }
    return sums;
}

/// For each stratum, the residual variance and then the slopes.
std::vector<Floats> solve(Sums sums, const Strata& strata, std::span<const Regression> regressions) {
    std::vector<Floats> results;
    results.reserve(sums.scores.size());
    std::vector<Doubles> slopes(strata.n_covariates());
    for (std::size_t h = 0; h < regressions.size(); ++h) {
        const Doubles total = sums.scores[h * strata.n_terms()];
        const auto scores = std::span{sums.scores}.subspan(h * strata.n_terms() + 1, slopes.size());
        for (std::size_t k = 0; k < slopes.size(); ++k) {
            const double centre = strata.centres(h)[k];
            slopes[k] = scores[k] =
                make_lanes<double>([&](std::size_t g) { return scores[k][g] - centre * total[g]; });
        }
        regressions[h].gram.solve(slopes);

        const double per_cell = 1 / static_cast<double>(strata.strata()[h].size());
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

StratumSlopes::StratumSlopes(const CountMatrix& counts, const Strata& strata,
                             std::span<const float> cell_scales)
    : n_terms_(strata.n_terms()), tiles_(counts.n_tiles()) {
    const std::size_t n = strata.n_covariates();
    const SparseShape shape(n);
    std::vector<Regression> regressions;
    std::vector<Doubles> inverse(n * n);
    for (const Stratum& stratum : strata.strata()) {
        regressions.emplace_back(prepare(strata, stratum, shape)).gram.invert_last(n, inverse);
        for (std::size_t k = 0; k < n; ++k) unscaled_variances_.push_back(inverse[k * n + k][0]);
    }

    std::vector<float> row_scales(strata.n_rows());
    std::ranges::transform(strata.cells(), row_scales.begin(),
                           [&](std::uint32_t cell) { return cell_scales[cell]; });
    parallel_for(tiles_.size(), [&](std::size_t tile) {
        tiles_[tile] = solve(sweep(counts.tile(tile), strata, row_scales), strata, regressions);
    });
}

}  // namespace spide
