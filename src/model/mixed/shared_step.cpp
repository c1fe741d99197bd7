#include "model/mixed/shared_step.hpp"

#include <algorithm>

#include "model/pass/shared_weights.hpp"
#include "numerics/blocks.hpp"
#include "numerics/lane_sums.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/numerics/selection.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

constexpr double weight_quantile = 0.98;
constexpr float clamp_in_mads = 4;
/// For light work, and so that two threads seldom write to one line of the cache.
constexpr std::size_t tiles_per_task = 4;

std::vector<double> capped(std::vector<double> weights) {
    const double ceiling = quantile(weights, weight_quantile);
    for (double& weight : weights) weight = std::min(weight, ceiling);
    return weights;
}

/// Σ factor · working residual · x, in each population.
std::vector<Doubles> working_scores(const Populations& populations, const TilePredictor& predictor,
                                    std::span<const float> factors) {
    std::vector<Doubles> scores(populations.all().size() * populations.n_terms());
    ChunkValues residuals;
    for (const Chunk& chunk : populations.chunks()) {
        working_residuals(predictor.source(chunk), factors.subspan(chunk.begin, chunk.size), residuals);
        add_scores(populations, chunk, residuals, scores);
    }
    return scores;
}

}  // namespace

SharedStep::SharedStep(const CountModel& model, std::span<const double> penalties)
    : model_(&model),
      penalties_(penalties),
      changes_(model.n_tiles()),
      by_column_(model.n_tiles() * tile_width * model.design().n_columns()),
      halved_parts_(model.n_tiles()) {}

void SharedStep::start(std::span<const TileFit> fits, std::vector<double> weights,
                       std::span<const double> lengths) {
    const CountModel& model = *model_;
    fits_ = fits;
    weights_ = capped(std::move(weights));
    lengths_.assign(lengths.begin(), lengths.end());
    was_halved_.assign(model.n_rows(), false);
    information_ =
        SharedFactors(model.design().information(shared_products(model.populations(), weights_), penalties_));
    std::vector<float> factors(model.n_rows());
    for (std::size_t row = 0; row < factors.size(); ++row)
        factors[row] = static_cast<float>(weights_[row] * lengths[row]);
    parallel_for(fits.size(), [&](std::size_t tile) {
        const Columns& coefficients = fits[tile].coefficients;
        const auto scores = working_scores(model.populations(), {model, tile, coefficients}, factors);
        changes_[tile] = model.design().gradient(scores, penalties_, coefficients);
        information_.solve(changes_[tile]);
        halved_parts_[tile].clear();
    });
}

void SharedStep::shorten(std::span<const double> lengths) {
    // These are in the order of the rows, which their populations keep.
    std::vector<std::uint32_t> cells;
    std::vector<float> factors;
    for (std::size_t row = 0; row < lengths.size(); ++row) {
        const bool is_halved = lengths[row] < lengths_[row];
        if (is_halved != was_halved_[row]) {
            cells.push_back(model_->populations().cells()[row]);
            factors.push_back(static_cast<float>((is_halved ? 1 : -1) * weights_[row] * lengths_[row]));
        }
        was_halved_[row] = is_halved;
        lengths_[row] = lengths[row];
    }
    const Populations populations(model_->cohort(), model_->covariates(), cells);
    const Design design(model_->design().columns(), populations, model_->cohort().samples);

    parallel_for(fits_.size(), [&](std::size_t tile) {
        const Columns& coefficients = fits_[tile].coefficients;
        const TilePredictor predictor(model_->counts().tile(tile), populations, design, coefficients);
        Columns part = design.gradient(working_scores(populations, predictor, factors), {}, coefficients);
        information_.solve(part);
        for (std::size_t j = 0; j < part.size(); ++j) {
            if (!halved_parts_[tile].empty()) part[j] += halved_parts_[tile][j];
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                changes_[tile][j][lane] -= part[j][lane] /= 2;
        }
        halved_parts_[tile] = std::move(part);
    });
}

Doubles SharedStep::unclamped(std::size_t tile, std::size_t column) const {
    const Doubles& from = fits_[tile].coefficients[column];
    const Doubles& change = changes_[tile][column];
    return make_lanes<double>([&](std::size_t lane) { return from[lane] + change[lane]; });
}

void SharedStep::take(std::span<TileFit> proposal) {
    const std::size_t n_columns = model_->design().n_columns();
    const std::size_t stride = fits_.size() * tile_width;
    for_blocks(fits_.size(), tiles_per_task, [&](std::size_t begin, std::size_t end) {
        for (std::size_t tile = begin; tile < end; ++tile) {
            for (std::size_t j = 0; j < n_columns; ++j) {
                std::ranges::transform(unclamped(tile, j), &by_column_[j * stride + tile * tile_width],
                                       [](double value) { return static_cast<float>(value); });
            }
        }
    });
    std::vector<RobustSpread> spreads(n_columns);
    parallel_for(n_columns, [&](std::size_t j) {
        spreads[j] = MedianFinder{}.spread({&by_column_[j * stride], model_->n_genes()});
    });
    for_blocks(fits_.size(), tiles_per_task, [&](std::size_t begin, std::size_t end) {
        for (std::size_t tile = begin; tile < end; ++tile) {
            proposal[tile].psi = fits_[tile].psi;
            proposal[tile].coefficients.resize(n_columns);
            for (std::size_t j = 0; j < n_columns; ++j) {
                const double low = spreads[j].median - clamp_in_mads * spreads[j].mad;
                const double high = spreads[j].median + clamp_in_mads * spreads[j].mad;
                const Doubles values = unclamped(tile, j);
                proposal[tile].coefficients[j] = make_lanes<double>(
                    [&](std::size_t lane) { return std::min(std::max(values[lane], low), high); });
            }
        }
    });
}

}  // namespace spide
