#include "model/mixed/dispersion.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "model/mixed/dispersion_curve.hpp"
#include "numerics/blocks.hpp"
#include "spide/error.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

constexpr double min_total = 5;

std::vector<Floats> counts_of(const CountModel& model, std::size_t tile) {
    std::vector<Floats> y(model.n_rows());
    for (const Chunk& chunk : model.populations().chunks())
        load_counts(model.counts().tile(tile), model.populations(), chunk, std::span{y}.subspan(chunk.begin));
    return y;
}

std::vector<Floats> offsets_of(const CountModel& model, std::size_t tile, const TileFit& fit) {
    std::vector<Floats> eta(model.n_rows());
    const TilePredictor predictor(model, tile, fit.coefficients);
    for (const Chunk& chunk : model.populations().chunks())
        predict(predictor.source(chunk), std::span{eta}.subspan(chunk.begin));
    return eta;
}

/// One tile's counts and offsets for all rows at once, since each is read many times.
class InterceptModel {
public:
    InterceptModel(const CountModel& model, std::size_t tile, const TileFit& fit)
        : rows_(counts_of(model, tile), offsets_of(model, tile, fit)) {}

    /// Fits the intercepts, starting from the last ones.
    FitSums fit(const NegativeBinomial& genes) {
        intercepts_ = fit_intercepts(genes, rows_, intercepts_);
        FitSums sums;
        add_shifted_fit(genes, rows_, intercepts_, sums);
        return sums;
    }

private:
    Floats intercepts_{};
    PooledRows rows_;
};

/// Each gene's Cox–Reid adjusted profile log-likelihood.
std::vector<DispersionCurve> profile_curves(const CountModel& model, std::span<const TileFit> fits) {
    std::vector<NegativeBinomial> grid;
    for (std::size_t k = 0; k < DispersionCurve{}.size(); ++k) {
        grid.emplace_back(Doubles::all(grid_dispersion(static_cast<double>(k))));
    }
    std::vector<DispersionCurve> curves(model.n_genes());
    parallel_for(fits.size(), [&](std::size_t tile) {
        InterceptModel intercept_model(model, tile, fits[tile]);
        for (std::size_t k = 0; k < grid.size(); ++k) {
            const FitSums sums = intercept_model.fit(grid[k]);
            const double psi = grid_dispersion(static_cast<double>(k));
            for (std::size_t lane = 0; lane < genes_in_tile(tile, model.n_genes()); ++lane) {
                curves[tile * tile_width + lane][k] = sums.log_likelihood[lane] -
                                                      std::log(sums.weight[lane]) / 2 +
                                                      model.histogram(tile).log_coefficients(lane, psi);
            }
        }
    });
    return curves;
}

/// edgeR's aveLogCPM: an intercept against library size, with a prior count of 2 for a cell of average size.
std::vector<double> abundances(const CountModel& model, double psi) {
    const auto totals = model.counts().cell_totals(model.populations().cells());
    const double mean_total = std::reduce(totals.begin(), totals.end()) / static_cast<double>(totals.size());
    std::vector<float> priors;
    std::vector<Floats> log_libraries;
    for (const double total : totals) {
        priors.push_back(static_cast<float>(2 * total / mean_total));
        log_libraries.push_back(Floats::all(static_cast<float>(std::log(total / mean_total))));
    }
    // A library with its prior counts, total + 2 · prior, is this multiple of total / mean.
    const double log_scale = std::log(mean_total + 4);

    const NegativeBinomial genes(Doubles::all(psi));
    std::vector<double> result(model.n_genes());
    parallel_for(model.n_tiles(), [&](std::size_t tile) {
        std::vector<Floats> y = counts_of(model, tile);
        for (std::size_t row = 0; row < y.size(); ++row) {
            y[row] = make_lanes<float>([&](std::size_t lane) { return y[row][lane] + priors[row]; });
        }
        const Floats intercepts =
            fit_intercepts(genes, {std::move(y), log_libraries}, Floats::all(std::numbers::ln2_v<float>));
        for (std::size_t lane = 0; lane < genes_in_tile(tile, model.n_genes()); ++lane) {
            result[tile * tile_width + lane] =
                (intercepts[lane] - log_scale + std::log(1e6)) / std::numbers::ln2;
        }
    });
    return result;
}

std::vector<double> mean_deviances(const CountModel& model, std::span<const TileFit> fits,
                                   std::span<const double> psi) {
    std::vector<double> result(model.n_genes());
    parallel_for(fits.size(), [&](std::size_t tile) {
        const auto own = psi.subspan(tile * tile_width, genes_in_tile(tile, psi.size()));
        const NegativeBinomial genes(
            make_lanes<double>([&](std::size_t lane) { return lane < own.size() ? own[lane] : 1; }));
        const FitSums sums = InterceptModel(model, tile, fits[tile]).fit(genes);
        for (std::size_t lane = 0; lane < own.size(); ++lane) {
            const double deviance =
                2 * (model.histogram(tile).saturated(lane, own[lane]) - sums.log_likelihood[lane]);
            result[tile * tile_width + lane] =
                std::max(deviance, 0.0) / static_cast<double>(model.n_rows() - 1);
        }
    });
    return result;
}

std::vector<std::size_t> participants(const CountModel& model) {
    std::vector<std::size_t> genes;
    for (std::size_t gene = 0; gene < model.n_genes(); ++gene) {
        if (model.histogram(gene / tile_width).total(gene % tile_width) >= min_total) genes.push_back(gene);
    }
    if (genes.empty()) {
        throw InputError(
            fmt::format("no gene has {} counts in the {} cells that dispersions come from. Raise psi.cells, "
                        "or use more cells.",
                        min_total, model.n_rows()));
    }
    return genes;
}

template <class T>
std::vector<T> pick(const std::vector<T>& values, std::span<const std::size_t> genes) {
    std::vector<T> picked(genes.size());
    std::ranges::transform(genes, picked.begin(), [&](std::size_t gene) { return values[gene]; });
    return picked;
}

}  // namespace

Dispersions estimate_dispersions(const CountModel& model, std::span<const TileFit> fits) {
    const auto genes = participants(model);
    const auto curves = pick(profile_curves(model, fits), genes);
    DispersionCurve total{};
    for (const auto& curve : curves) std::ranges::transform(total, curve, total.begin(), std::plus{});
    Dispersions result;
    result.common = best_dispersion(total);
    result.abundances = abundances(model, result.common);

    const auto abundance = pick(result.abundances, genes);
    const double span = std::min(0.25 + 0.75 * std::sqrt(50 / static_cast<double>(genes.size())), 1.0);
    const auto shared = smooth_curves(curves, abundance, span);
    const auto faintest = static_cast<std::size_t>(std::ranges::min_element(abundance) - abundance.begin());
    result.trend.assign(model.n_genes(), best_dispersion(shared[faintest]));
    for_blocks(genes.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) result.trend[genes[i]] = best_dispersion(shared[i]);
    });

    const auto df = static_cast<double>(model.n_rows() - 1);
    const VariancePrior prior = fit_variance_prior(pick(mean_deviances(model, fits, result.trend), genes),
                                                   std::vector<double>(genes.size(), df), abundance);
    result.prior_df.assign(model.n_genes(), std::numeric_limits<double>::infinity());
    result.psi = result.trend;
    for_blocks(genes.size(), genes_per_block, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) {
            result.prior_df[genes[i]] = prior.df[i];
            const double weight = prior.df[i] / df;
            if (weight > 1e6) continue;
            DispersionCurve moderated;
            for (std::size_t k = 0; k < moderated.size(); ++k)
                moderated[k] = curves[i][k] + weight * shared[i][k];
            result.psi[genes[i]] = best_dispersion(moderated);
        }
    });
    return result;
}

}  // namespace spide
