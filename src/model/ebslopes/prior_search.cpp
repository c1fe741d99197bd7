#include "model/ebslopes/prior_search.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/prior_mixture.hpp"
#include "numerics/lane_matrices.hpp"
#include "numerics/lane_sums.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Eigen::Index;

/// Above the error of a fit, so that a move and its reverse cannot both gain for ever.
constexpr double least_component_gain = 0.1;

std::size_t count_bands(std::size_t n_genes) {
    std::size_t n_bands = 1;
    for (const auto [size, most] : ebslopes_constants.bands)
        n_bands = std::max(n_bands, std::min(n_genes / size, most));
    return n_bands;
}

/// The genes of each band. Equal abundances stay together, so that the order of the genes does not matter.
std::vector<std::span<const std::size_t>> cut_into_bands(std::span<const double> abundances,
                                                         std::span<const std::size_t> order) {
    const std::size_t n_bands = count_bands(order.size());
    const auto abundance = [&](std::size_t gene) { return abundances[gene]; };
    std::vector<std::span<const std::size_t>> bands;
    auto start = order.begin();
    for (std::size_t b = 1; b < n_bands; ++b) {
        const auto end =
            std::ranges::lower_bound(order, abundance(order[b * order.size() / n_bands]), {}, abundance);
        if (end > start) bands.emplace_back(std::exchange(start, end), end);
    }
    bands.emplace_back(start, order.end());
    return bands;
}

/// Fills in one tile of a band.
void add_to_band(const SlopeContrasts& contrasts, std::span<const std::size_t> genes, std::size_t tile,
                 EffectBand& band) {
    const std::size_t n = contrasts.n_slopes;
    std::vector<Floats> precision(packed_size(n));
    std::vector<Floats> estimates(n);
    for (std::size_t lane = 0; lane < genes.size(); ++lane) {
        const float* const own = &contrasts.precisions[genes[lane] * precision.size()];
        for (std::size_t i = 0; i < precision.size(); ++i) precision[i][lane] = own[i];
        for (std::size_t k = 0; k < n; ++k)
            estimates[k][lane] = static_cast<float>(contrasts.estimates[genes[lane] * n + k]);
    }
    std::vector<Floats> scores(n);
    multiply(precision.data(), estimates, scores.data());
    for (std::size_t i = 0; i < precision.size(); ++i)
        std::ranges::copy(precision[i], band.precisions[i][tile].begin());
    for (std::size_t k = 0; k < n; ++k) std::ranges::copy(scores[k], band.scores[k][tile].begin());
}

std::vector<double> band_totals(std::span<const BandValues> entries) {
    std::vector<double> totals;
    for (const BandValues& values : entries) {
        Doubles sum{};
        for (const Doubles& tile : values) sum += tile;
        totals.push_back(sum_over_lanes(sum));
    }
    return totals;
}

EffectData banded_data(const SlopeContrasts& contrasts, std::span<const std::span<const std::size_t>> bands) {
    const std::size_t n = contrasts.n_slopes;
    const auto size = static_cast<Index>(n);
    EffectData data{std::vector<EffectBand>(bands.size()),
                    Eigen::VectorXd::Zero(size),
                    Eigen::MatrixXd::Zero(size, size),
                    {}};
    std::vector<std::array<std::vector<double>, 2>> totals(bands.size());
    parallel_for(bands.size(), [&](std::size_t b) {
        const BandValues zeros(tiles_for(bands[b].size()));
        EffectBand& band = data.bands[b] = {bands[b].size(), {n, zeros}, {packed_size(n), zeros}};
        for (std::size_t tile = 0; tile < zeros.size(); ++tile)
            add_to_band(contrasts, bands[b].subspan(tile * tile_width, genes_in_tile(tile, band.n_genes)),
                        tile, band);
        totals[b] = {band_totals(band.scores), band_totals(band.precisions)};
    });
    for (std::size_t b = 0; const auto& [score, precision] : totals) {
        const Eigen::MatrixXd total = unpack(precision, n);
        data.total_score += Eigen::VectorXd::Map(score.data(), size);
        data.total_precision += total;
        data.bright_precision = total / static_cast<double>(bands[b++].size());
    }
    return data;
}

EffectMixture select_mixture(const EffectData& data, std::size_t n_genes) {
    // Few genes do not make chance findings rarer, so the price has a floor.
    const double price = std::max(std::log(static_cast<double>(n_genes)) / 2, 3.0);
    // There are many slopes to choose from, and a wrong one is wrong for all the component's genes.
    const double slope_price = 2 * price;
    EffectMixture mixture(data);
    // The moves compete, or a component would take on the slopes of genes that need one of their own.
    for (bool improved = true; improved;) {
        std::optional<EffectMixture> best;
        double best_gain = least_component_gain;
        const auto consider = [&](bool (EffectMixture::*move)(), double cost) {
            EffectMixture trial = mixture;
            if (!(trial.*move)()) return;
            if (const double gain = trial.objective() - mixture.objective() - cost; gain > best_gain) {
                best = std::move(trial);
                best_gain = gain;
            }
        };
        if (mixture.n_components() < ebslopes_constants.max_components)
            consider(&EffectMixture::add_component, price);
        consider(&EffectMixture::free_slope, slope_price);
        consider(&EffectMixture::drop_slope, -slope_price);
        improved = best.has_value();
        if (best) mixture = std::move(*best);
    }
    return mixture;
}

}  // namespace

EffectPosteriors learn_effects(const SlopeContrasts& contrasts) {
    if (contrasts.abundances.empty()) return {};
    const auto order = ascending_order(contrasts.abundances);
    const auto bands = cut_into_bands(contrasts.abundances, order);
    const EffectData data = banded_data(contrasts, bands);
    const EffectMixture mixture = select_mixture(data, order.size());

    const std::size_t n = contrasts.n_slopes;
    EffectPosteriors result{{mixture.shift().begin(), mixture.shift().end()},
                            std::vector<double>(order.size() * n),
                            std::vector<double>(order.size() * n)};
    parallel_for(bands.size(), [&](std::size_t b) {
        const BandEffects effects = mixture.describe(b);
        for (Index i = 0; const std::size_t gene : bands[b]) {
            std::copy_n(effects.null_probabilities.row(i).begin(), n, &result.local_fdr[gene * n]);
            std::copy_n(effects.means.row(i).begin(), n, &result.means[gene * n]);
            ++i;
        }
    });
    return result;
}

}  // namespace spide
