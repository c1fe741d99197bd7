#include "model/effect_prior.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "model/effect_mixture.hpp"
#include "spide/stats/summary.hpp"

namespace spide {
namespace {

using Eigen::Index;
using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// Bright genes may respond more or less often than faint ones, whose own data say little about it.
constexpr std::size_t max_bands = 10;
constexpr std::size_t least_band_size = 300;
constexpr std::size_t max_components = 40;
/// Above the error of a fit, so that a move and its reverse cannot both gain for ever.
constexpr double least_gain = 0.1;

/// Equal abundances stay in one band, so that the order of the genes does not matter.
std::vector<Index> band_starts(std::span<const double> abundances, std::span<const std::size_t> order) {
    const std::size_t n_bands = std::clamp<std::size_t>(order.size() / least_band_size, 1, max_bands);
    std::vector<Index> starts{0};
    for (std::size_t b = 1; b < n_bands; ++b) {
        const auto abundance = [&](std::size_t gene) { return abundances[gene]; };
        const Index start =
            std::ranges::lower_bound(order, abundance(order[b * order.size() / n_bands]), {}, abundance) -
            order.begin();
        if (start > starts.back()) starts.push_back(start);
    }
    starts.push_back(std::ssize(order));
    return starts;
}

EffectData sorted_data(const SlopeContrasts& contrasts, std::span<const std::size_t> order) {
    const std::size_t n = contrasts.n_slopes;
    const auto n_slopes = static_cast<Index>(n);
    EffectData data{Eigen::MatrixXd(std::ssize(order), n_slopes),
                    Eigen::MatrixXd(std::ssize(order), n_slopes * n_slopes),
                    band_starts(contrasts.abundances, order),
                    {}};
    for (Index row = 0; const std::size_t gene : order) {
        const Eigen::Map<const Eigen::MatrixXd> precision(&contrasts.precisions[gene * n * n], n_slopes,
                                                          n_slopes);
        const Eigen::Map<const Eigen::VectorXd> estimates(&contrasts.estimates[gene * n], n_slopes);
        data.scores.row(row) = precision.lazyProduct(estimates);
        data.precisions.row(row++) = precision.reshaped();
    }
    const Eigen::VectorXd mean = data.band(data.precisions, data.n_bands() - 1).colwise().mean();
    data.bright_precision = mean.reshaped(n_slopes, n_slopes);
    return data;
}

EffectMixture select_mixture(const EffectData& data) {
    // Few genes do not make chance findings rarer, so the price has a floor.
    const double price = std::max(std::log(static_cast<double>(data.n_genes())) / 2, 3.0);
    // There are many slopes to choose from, and a wrong one is wrong for all the component's genes.
    const double slope_price = 2 * price;
    EffectMixture mixture(data);
    // The moves compete, or a component would take on the slopes of genes that need one of their own.
    for (bool improved = true; improved;) {
        std::optional<EffectMixture> best;
        double best_gain = least_gain;
        const auto consider = [&](bool (EffectMixture::*move)(), double cost) {
            EffectMixture trial = mixture;
            if (!(trial.*move)()) return;
            if (const double gain = trial.objective() - mixture.objective() - cost; gain > best_gain) {
                best = std::move(trial);
                best_gain = gain;
            }
        };
        if (mixture.n_components() < max_components) consider(&EffectMixture::add_component, price);
        consider(&EffectMixture::free_slope, slope_price);
        consider(&EffectMixture::drop_slope, -slope_price);
        improved = best.has_value();
        if (best) mixture = std::move(*best);
    }
    return mixture;
}

std::vector<double> in_gene_order(const RowMatrix& sorted, std::span<const std::size_t> order) {
    const auto n = static_cast<std::size_t>(sorted.cols());
    std::vector<double> values(order.size() * n);
    for (std::size_t row = 0; row < order.size(); ++row)
        std::copy_n(sorted.data() + row * n, n, &values[order[row] * n]);
    return values;
}

}  // namespace

EffectPosteriors learn_effects(const SlopeContrasts& contrasts) {
    if (contrasts.abundances.empty()) return {};
    const auto order = ascending_order(contrasts.abundances);
    const EffectData data = sorted_data(contrasts, order);
    const EffectMixture mixture = select_mixture(data);
    return {{mixture.shift().begin(), mixture.shift().end()},
            in_gene_order(mixture.no_effect_probabilities(), order),
            in_gene_order(mixture.null_probabilities(), order),
            in_gene_order(mixture.posterior_means(), order)};
}

}  // namespace spide
