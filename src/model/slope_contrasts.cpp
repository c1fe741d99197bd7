#include "model/slope_contrasts.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "model/condition_contrast.hpp"
#include "model/patient_scatter.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

/// Patients' slopes are kept up to this many bytes. The other tiles' are computed again whenever they are
/// needed.
constexpr std::size_t slopes_budget = std::size_t{1} << 29U;

struct Tile {
    LaneSet has_counts;
    LaneSet usable;
    TileFit fit;
    std::vector<PatientSlope> kept_slopes;

    LaneMatrix between;  ///< The covariance between patients that the rest was computed at.
    LaneMatrix difference;
    LaneMatrix precision;
    LaneMatrix variance;
    ConditionContrast::Scale scale;
    ConditionContrast::Residuals residuals;
};

enum class Pass { first, again, last };

/// The first pass also fits the genes, while their counts are in the cache.
void contrast_tiles(const IndexModel& index, Pass pass, std::span<Tile> tiles) {
    const Strata& strata = index.model().strata();
    const auto labels = labels_of(index.model().cohort(), index.patients());
    const std::size_t tile_bytes =
        labels.size() * 2 * strata.n_terms() * strata.n_covariates() * sizeof(Doubles);
    parallel_for(tiles.size(), [&](std::size_t number) {
        Tile& tile = tiles[number];
        if (pass == Pass::first) {
            tile.has_counts = genes_with_counts(index.model(), number);
            tile.fit = index.start(number);
            tile.usable = tile.has_counts & ~index.converge(number, tile.has_counts, tile.fit);
        }
        if (tile.kept_slopes.empty()) tile.kept_slopes = patient_slopes(index, number, tile.fit);
        const ConditionContrast contrast(tile.kept_slopes, labels, tile.between);
        tile.difference = contrast.difference();
        tile.variance = contrast.variance();
        tile.precision = tile.variance.inverse();
        Doubles check{};
        if (pass == Pass::last) {
            tile.scale = contrast.scale();
            check = tile.scale.ratio;
        } else {
            tile.residuals = contrast.residuals();
            check = inner(tile.residuals.excess, tile.residuals.sensitivity);
        }
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!std::isfinite(check[lane])) tile.usable.reset(lane);
        }
        if (pass == Pass::last || number * tile_bytes > slopes_budget) tile.kept_slopes.clear();
    });
}

/// Calls `visit(tile, lane)` for each usable gene in order.
template <class Visit>
void for_each_usable(std::span<Tile> tiles, const Visit& visit) {
    for (Tile& tile : tiles) {
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (tile.usable[lane]) visit(tile, lane);
        }
    }
}

/// The symmetric part of one of the residuals' matrices, summed over the usable genes.
Eigen::MatrixXd total(std::span<const Tile> tiles, LaneMatrix ConditionContrast::Residuals::*member,
                      Eigen::Index n) {
    Eigen::MatrixXd sum = Eigen::MatrixXd::Zero(n, n);
    for (const Tile& tile : tiles) {
        for (double* entry = sum.data(); const Doubles& genes : (tile.residuals.*member).entries()) {
            double part = 0;
            for (std::size_t lane = 0; lane < tile_width; ++lane) part += tile.usable[lane] ? genes[lane] : 0;
            *entry++ += part;
        }
    }
    return (sum + sum.transpose()) / 2;
}

/// Solves the moment equations for the covariance between patients, and leaves the tiles contrasted at it.
void contrast_at_shared_covariance(const IndexModel& index, std::span<Tile> tiles) {
    using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;
    constexpr int max_steps = 12;
    const auto n = static_cast<Eigen::Index>(index.model().strata().n_covariates());
    // In the units of `whiten` below, each of the n² entries has a standard error of about 1.
    const double last_change = static_cast<double>(n) / 4;
    Eigen::MatrixXd between = Eigen::MatrixXd::Zero(n, n);
    for (int step = 0; step < max_steps; ++step) {
        LaneMatrix shared(index.model().strata().n_covariates(), index.model().strata().n_covariates());
        std::ranges::transform(between.reshaped(), shared.entries().begin(), Doubles::all);
        for (Tile& tile : tiles) tile.between = shared;
        contrast_tiles(index, step == 0 ? Pass::first : Pass::again, tiles);

        const Solver sensitivity(total(tiles, &ConditionContrast::Residuals::sensitivity, n));
        const double largest = sensitivity.eigenvalues().maxCoeff();
        if (!(largest > 0)) return;
        const Eigen::ArrayXd roots = sensitivity.eigenvalues().array().max(1e-12 * largest).sqrt().sqrt();
        const Eigen::MatrixXd whiten = roots.matrix().asDiagonal() * sensitivity.eigenvectors().transpose();
        const Eigen::MatrixXd colour = sensitivity.eigenvectors() * roots.inverse().matrix().asDiagonal();

        // A scoring step, then the nearest matrix that is a covariance.
        const Eigen::MatrixXd before = whiten * between * whiten.transpose();
        const Solver stepped(before + colour.transpose() *
                                          total(tiles, &ConditionContrast::Residuals::excess, n) * colour);
        const Eigen::MatrixXd after = stepped.eigenvectors() *
                                      stepped.eigenvalues().cwiseMax(0).asDiagonal() *
                                      stepped.eigenvectors().transpose();
        if ((after - before).norm() < last_change) return;
        between = colour * after * colour.transpose();
    }
}

/// The median over genes of each difference.
LaneMatrix usual_difference(std::span<Tile> tiles) {
    LaneMatrix usual(tiles[0].difference.n_rows(), 1);
    for (std::size_t slope = 0; slope < usual.n_rows(); ++slope) {
        std::vector<double> values;
        for_each_usable(tiles, [&](const Tile& tile, std::size_t lane) {
            values.push_back(tile.difference(slope)[lane]);
        });
        usual(slope).fill(median(values));
    }
    return usual;
}

/// Some genes vary between patients far more than others. Contrasts each at its own multiple of the
/// covariance.
void contrast_at_own_covariances(const IndexModel& index, std::span<Tile> tiles) {
    // With equal patients, this times the contrast's precision is a patient's weight.
    const double share = 1 / contrast_precision(labels_of(index.model().cohort(), index.patients()));

    const LaneMatrix usual = usual_difference(tiles);
    std::vector<GeneScatter> genes;
    for (const Tile& tile : tiles) {
        const LaneMatrix& precision = tile.precision;
        const LaneMatrix score = precision * (tile.difference - usual);
        const LaneMatrix product = tile.between * precision;
        const std::array contrast{inner(score, tile.between * score), inner(tile.between, precision),
                                  inner(product, product.transposed())};
        const Doubles excess = inner(tile.between, tile.residuals.excess);
        for (std::size_t lane = 0; lane < tile_width; ++lane) {
            if (!tile.usable[lane]) continue;
            const double expected = tile.residuals.expected_scatter[lane];
            genes.push_back(
                {{expected + excess[lane], expected, tile.residuals.scatter_sensitivity[lane]},
                 {share * contrast[0][lane], share * contrast[1][lane], share * share * contrast[2][lane]}});
        }
    }
    const auto multipliers = scatter_multipliers(genes);
    std::size_t gene = 0;
    for_each_usable(tiles, [&](Tile& tile, std::size_t lane) {
        for (Doubles& entry : tile.between.entries()) entry[lane] *= multipliers[gene];
        ++gene;
    });
    contrast_tiles(index, Pass::last, tiles);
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

    contrast_at_shared_covariance(index, tiles);
    contrast_at_own_covariances(index, tiles);

    SlopeContrasts result;
    result.n_slopes = n;
    std::vector<double> scales;
    std::vector<double> df;
    for (std::size_t number = 0; number < tiles.size(); ++number) {
        Tile& tile = tiles[number];
        result.fits.push_back(std::move(tile.fit));
        for (std::size_t lane = 0; lane < genes_in_tile(number, model.n_genes()); ++lane) {
            const auto unusable = tile.has_counts[lane] ? TripletStatus::failed : TripletStatus::no_counts;
            result.status.push_back(tile.usable[lane] ? TripletStatus::ok : unusable);
            if (!tile.usable[lane]) continue;
            for (std::size_t a = 0; a < n; ++a) {
                result.estimates.push_back(tile.difference(a)[lane]);
                result.variances.push_back(tile.variance(a, a)[lane]);
                for (std::size_t b = 0; b < n; ++b) result.precisions.push_back(tile.precision(a, b)[lane]);
            }
            result.abundances.push_back(
                std::log(model.histogram(number).total(lane) / static_cast<double>(model.n_rows())));
            scales.push_back(tile.scale.ratio[lane]);
            df.push_back(tile.scale.df[lane]);
        }
    }
    if (!scales.empty()) moderate(scales, std::round(median(df)), result);
    return result;
}

}  // namespace spide
