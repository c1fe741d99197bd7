#include "model/slope_contrasts.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "model/patient_slopes.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

struct Tile {
    LaneSet has_counts;
    LaneSet usable;
    TileSlopes patients;
    // At the latest covariance between patients:
    LaneMatrix difference;
    LaneMatrix variance;
    ConditionMeans::Residuals residuals;
};

Tile fit_tile(const IndexModel& index, std::size_t number) {
    Tile tile;
    tile.has_counts = genes_with_counts(index.model(), number);
    const IndexModel::Result result = index.fit(number, tile.has_counts);
    tile.usable = tile.has_counts & ~result.failed;
    tile.patients = patient_slopes(index, index.moments(number, result.fit));
    return tile;
}

void contrast_tile(const LaneMatrix& between, Tile& tile) {
    const ConditionMeans means(tile.patients, between);
    tile.difference = means.difference();
    tile.variance = means.difference_variance();
    tile.residuals = means.residuals();
    for (std::size_t lane = 0; lane < tile_width; ++lane) {
        if (!std::isfinite(tile.residuals.scale[lane])) tile.usable.reset(lane);
    }
}

/// The symmetric part of one of the residuals' matrices, summed over the usable genes.
Eigen::MatrixXd total(std::span<const Tile> tiles, LaneMatrix ConditionMeans::Residuals::*member,
                      Eigen::Index n) {
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
    for (const Tile& tile : tiles) {
        for (Eigen::Index i = 0; i < sum.size(); ++i) {
            const Doubles& entry = (tile.residuals.*member)(0, static_cast<std::size_t>(i));
            for (std::size_t lane = 0; lane < tile_width; ++lane)
                sum(i) += tile.usable[lane] ? entry[lane] : 0;
        }
    }
    return (sum + sum.transpose()) / 2;
}

/// Solves the moment equations for the covariance between patients, and leaves the tiles contrasted at it.
void contrast_at_shared_covariance(std::span<Tile> tiles, std::size_t n_slopes) {
    using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;
    constexpr int max_steps = 12;
    // In the units of `whiten` below, the estimate's standard error is about 1.4.
    constexpr double last_change = 0.5;
    const auto n = static_cast<Eigen::Index>(n_slopes);
    Eigen::MatrixXd between = Eigen::MatrixXd::Zero(n, n);
    for (int step = 0; step < max_steps; ++step) {
        LaneMatrix lanes(n_slopes, n_slopes);
        for (Eigen::Index i = 0; i < between.size(); ++i)
            lanes(0, static_cast<std::size_t>(i)).fill(between(i));
        parallel_for(tiles.size(), [&](std::size_t tile) { contrast_tile(lanes, tiles[tile]); });

        const Solver sensitivity(total(tiles, &ConditionMeans::Residuals::sensitivity, n));
        const double largest = sensitivity.eigenvalues().maxCoeff();
        if (!(largest > 0)) return;
        const Eigen::ArrayXd roots = sensitivity.eigenvalues().array().max(1e-12 * largest).sqrt().sqrt();
        const Eigen::MatrixXd whiten = roots.matrix().asDiagonal() * sensitivity.eigenvectors().transpose();
        const Eigen::MatrixXd colour = sensitivity.eigenvectors() * roots.inverse().matrix().asDiagonal();

        // A scoring step, then the nearest matrix that is a covariance.
        const Eigen::MatrixXd before = whiten * between * whiten.transpose();
        const Solver stepped(before + colour.transpose() *
                                          total(tiles, &ConditionMeans::Residuals::excess, n) * colour);
        const Eigen::MatrixXd after = stepped.eigenvectors() *
                                      stepped.eigenvalues().cwiseMax(0).asDiagonal() *
                                      stepped.eigenvectors().transpose();
        if ((after - before).norm() < last_change) return;
        between = colour * after * colour.transpose();
    }
}

/// Raises each gene's variances by its moderated scale, where that is above 1.
void moderate(std::span<const double> scales, double df, SlopeContrasts& result) {
    const std::size_t n = result.n_slopes;
    const VariancePrior prior = fit_variance_prior(scales, std::vector(scales.size(), df), result.abundances);
    for (std::size_t i = 0; i < scales.size(); ++i) {
        const double own_share = df / (df + prior.df[i]);
        const double factor = std::max(own_share * scales[i] + (1 - own_share) * prior.variance[i], 1.0);
        for (double& variance : std::span{result.variances}.subspan(i * n, n)) variance *= factor;
        for (double& precision : std::span{result.precisions}.subspan(i * n * n, n * n)) precision /= factor;
        result.df.push_back(df + prior.df[i]);
    }
}

}  // namespace

SlopeContrasts slope_contrasts(const IndexModel& index) {
    const CountModel& model = index.model();
    const std::size_t n = model.strata().n_covariates();
    std::vector<Tile> tiles(model.n_tiles());
    parallel_for(tiles.size(), [&](std::size_t tile) { tiles[tile] = fit_tile(index, tile); });
    contrast_at_shared_covariance(tiles, n);

    SlopeContrasts result;
    result.n_slopes = n;
    std::vector<double> scales;
    for (std::size_t number = 0; number < tiles.size(); ++number) {
        const Tile& tile = tiles[number];
        const LaneMatrix precision = tile.variance.inverse();
        for (std::size_t lane = 0; lane < genes_in_tile(number, model.n_genes()); ++lane) {
            const auto unusable = tile.has_counts[lane] ? TripletStatus::failed : TripletStatus::no_counts;
            result.status.push_back(tile.usable[lane] ? TripletStatus::ok : unusable);
            if (!tile.usable[lane]) continue;
            for (std::size_t a = 0; a < n; ++a) {
                result.estimates.push_back(tile.difference(a)[lane]);
                result.variances.push_back(tile.variance(a, a)[lane]);
                for (std::size_t b = 0; b < n; ++b) result.precisions.push_back(precision(a, b)[lane]);
            }
            result.abundances.push_back(
                std::log(model.histogram(number).total(lane) / static_cast<double>(model.n_rows())));
            scales.push_back(tile.residuals.scale[lane]);
        }
    }
    moderate(scales, static_cast<double>((model.strata().strata().size() - 2) * n), result);
    return result;
}

}  // namespace spide
