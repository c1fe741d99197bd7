#include "model/mixed/shared_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "model/mixed/dispersion.hpp"
#include "model/mixed/fit_memo.hpp"
#include "model/mixed/gene_totals.hpp"
#include "model/mixed/shared_step.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

constexpr double least_relative_gain = 1e-4;
constexpr int max_iterations = 50;
constexpr int max_rejections = 3;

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
    std::vector<double> lengths(model.n_rows(), 1);
    SharedStep step(model, penalties);
    bool was_rejected = false;
    std::vector<TileFit> proposal(fits.size());
    bool moved = false;
    for (int iteration = 0; iteration < max_iterations; ++iteration) {
        const double before = total;
        for (int rejections = 0; rejections < max_rejections; ++rejections) {
            if (was_rejected) {
                step.shorten(lengths);
            } else {
                step.start(fits, sums.mean_weights, lengths);
            }
            step.take(proposal);
            CellSums proposed = sum_over_genes(model, proposal);
            const double after = constant + sum_of(proposed.log_likelihoods);
            was_rejected = !(after >= total);
            if (!was_rejected) {
                fits.swap(proposal);
                sums = std::move(proposed);
                total = after;
                moved = true;
                break;
            }
            for (std::size_t row = 0; row < lengths.size(); ++row) {
                if (proposed.log_likelihoods[row] < sums.log_likelihoods[row]) lengths[row] /= 2;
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
    std::vector<TileFit> fits(model.n_tiles());
    parallel_for(fits.size(), [&](std::size_t tile) { fits[tile] = start; });
    return fits;
}

std::vector<TileFit> fit_shared(const CountModel& model, std::span<const double> penalties,
                                const SharedFitOptions& options, Stream stream) {
    const auto rows = stream.choose(model.n_rows(), options.psi_cells);
    std::optional<CountModel> subsample;
    std::vector<TileFit> fits = cold_start(model);
    const auto estimate = [&] {
        if (!subsample) subsample = model.subset(rows);
        return estimate_dispersions(*subsample, fits).psi;
    };
    double total = 0;
    for (std::size_t round = 0; round < options.max_rounds; ++round) {
        const auto psi = round == 0 && options.memo
                             ? options.memo->dispersions.recall(model.cells_of(rows), estimate)
                             : estimate();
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
