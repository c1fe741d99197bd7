#include "model/shared_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/cell_sums.hpp"
#include "model/dispersion.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/selection.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr double least_relative_gain = 1e-4;
constexpr int max_iterations = 50;
constexpr int max_rejections = 3;
constexpr double weight_quantile = 0.98;
constexpr float clamp_in_mads = 4;

double sum_of(std::span<const double> values) {
    return std::accumulate(values.begin(), values.end(), 0.0);
}

bool has_settled(double before, double after) {
    return (after - before) / std::abs(before) < least_relative_gain;
}

double log_coefficients(const CountModel& model, std::span<const TileFit> fits) {
    std::vector<double> sums(fits.size());
    parallel_for(fits.size(), [&](std::size_t tile) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            sums[tile] += model.histogram(tile).log_coefficients(lane, fits[tile].psi[lane]);
        }
    });
    return sum_of(sums);
}

void clamp_across_genes(const CountModel& model, std::span<TileFit> fits) {
    const std::size_t n_columns = model.design().n_columns();
    std::vector<RobustSpread> spreads(n_columns);
    parallel_for(n_columns, [&](std::size_t j) {
        std::vector<float> values(fits.size() * tile_width);
        for (std::size_t tile = 0; tile < fits.size(); ++tile) {
            std::ranges::transform(fits[tile].coefficients[j], &values[tile * tile_width],
                                   [](double value) { return static_cast<float>(value); });
        }
        spreads[j] = MedianFinder{}.spread(std::span{values}.first(model.n_genes()));
    });
    parallel_for(fits.size(), [&](std::size_t tile) {
        for (std::size_t j = 0; j < n_columns; ++j) {
            const double low = spreads[j].median - clamp_in_mads * spreads[j].mad;
            const double high = spreads[j].median + clamp_in_mads * spreads[j].mad;
            for (double& value : fits[tile].coefficients[j]) value = std::min(std::max(value, low), high);
        }
    });
}

/// One scoring step for every gene. `steps` scales each row's working residual.
void propose(const CountModel& model, std::span<const double> penalties, std::span<const TileFit> fits,
             std::vector<double> weights, std::span<const double> steps, std::span<TileFit> proposal) {
    const Strata& strata = model.strata();
    const double ceiling = quantile(weights, weight_quantile);
    std::vector<float> factors(weights.size());
    for (std::size_t row = 0; row < weights.size(); ++row) {
        weights[row] = std::min(weights[row], ceiling);
        factors[row] = static_cast<float>(weights[row] * steps[row]);
    }
    SparseMatrix information = model.design().information(shared_products(strata, weights), penalties);
    information.factor();

    parallel_for(fits.size(), [&](std::size_t tile) {
        const auto& coefficients = fits[tile].coefficients;
        std::vector<Doubles> scores(strata.strata().size() * strata.n_terms());
        RunValues residuals;
        const TilePredictor predictor(model, tile, coefficients);
        for (const Run& run : strata.runs()) {
            working_residuals(predictor.source(run), std::span{factors}.subspan(run.begin, run.size),
                              residuals);
            add_scores(strata, run, residuals, scores);
        }
        auto change = model.design().gradient(scores, penalties, coefficients);
        information.solve(change);
        for (std::size_t j = 0; j < change.size(); ++j) {
            proposal[tile].coefficients[j] =
                make_lanes<double>([&](std::size_t lane) { return coefficients[j][lane] + change[j][lane]; });
        }
    });
    clamp_across_genes(model, proposal);
}

struct RoundResult {
    double log_likelihood = 0;
    bool moved = false;  ///< Whether any step was accepted.
};

/// Iterates at fixed dispersions.
RoundResult fit_coefficients(const CountModel& model, std::span<const double> penalties,
                             std::vector<TileFit>& fits) {
    const double constant = log_coefficients(model, fits);
    CellSums sums = sum_over_genes(model, fits);
    double total = constant + sum_of(sums.log_likelihoods);
    std::vector<double> steps(model.n_rows(), 1);
    std::vector<TileFit> proposal = fits;
    bool moved = false;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
        const double before = total;
        for (int rejections = 0; rejections < max_rejections; ++rejections) {
            propose(model, penalties, fits, sums.mean_weights, steps, proposal);
            CellSums proposed = sum_over_genes(model, proposal);
            if (const double after = constant + sum_of(proposed.log_likelihoods); after >= total) {
                fits.swap(proposal);
                sums = std::move(proposed);
                total = after;
                moved = true;
                break;
            }
            for (std::size_t row = 0; row < steps.size(); ++row) {
                if (proposed.log_likelihoods[row] < sums.log_likelihoods[row]) steps[row] /= 2;
            }
        }
        if (iteration > 0 && has_settled(before, total)) break;
    }
    return {total, moved};
}

}  // namespace

std::vector<TileFit> cold_start(const CountModel& model) {
    TileFit start{std::vector<Doubles>(model.design().n_columns())};
    start.coefficients[model.design().n_random()].fill(1);
    return {model.n_tiles(), start};
}

std::vector<TileFit> fit_shared(const CountModel& model, std::span<const double> penalties,
                                const SharedFitOptions& options, Stream stream) {
    const CountModel subsample = model.subset(stream.choose(model.n_rows(), options.psi_cells));
    std::vector<TileFit> fits = cold_start(model);
    double total = 0;
    for (std::size_t round = 0; round < options.max_rounds; ++round) {
        const auto psi = estimate_dispersions(subsample, fits).psi;
        for (std::size_t gene = 0; gene < psi.size(); ++gene)
            fits[gene / tile_width].psi[gene % tile_width] = psi[gene];
        const RoundResult result = fit_coefficients(model, penalties, fits);
        // From the same coefficients the next round would repeat this one exactly, and then stop.
        if (!result.moved || (round > 0 && has_settled(total, result.log_likelihood))) break;
        total = result.log_likelihood;
    }
    return fits;
}

}  // namespace spide
