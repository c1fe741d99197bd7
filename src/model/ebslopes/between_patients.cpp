#include "model/ebslopes/between_patients.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <cmath>

#include "model/ebslopes/patient_regression.hpp"
#include "model/ebslopes/variance_multipliers.hpp"
#include "numerics/lane_sums.hpp"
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
    PatientSlopes* kept_slopes = nullptr;

    Doubles multiplier = Doubles::all(1);  ///< Of the shared covariance between patients.
    ConditionContrast contrast;
    ContrastResiduals residuals;
};

std::vector<Tile> make_tiles(const IndexModel& index, std::vector<PatientSlopes>& workspace) {
    const std::size_t tile_bytes = index.patients().size() * sizeof(Doubles) *
                                   PatientSlope<Doubles>::size(index.model().populations().n_covariates());
    std::vector<Tile> tiles(index.model().n_tiles());
    workspace.resize(std::min(tiles.size(), slopes_budget / tile_bytes));
    for (std::size_t number = 0; number < workspace.size(); ++number)
        tiles[number].kept_slopes = &workspace[number];
    return tiles;
}

LaneSet finite_genes(const Tile& tile) {
    Doubles sum = tile.contrast.scale;
    for (const Doubles& entry : tile.residuals.excess) sum += entry;
    for (const Doubles& entry : tile.residuals.sensitivity) sum += entry;
    LaneSet genes;
    for (std::size_t lane = 0; lane < tile_width; ++lane) genes[lane] = std::isfinite(sum[lane]);
    return genes;
}

enum class Pass { first, again, last };

/// The first pass also fits the genes, while their counts are in the cache. The last needs no residuals.
void contrast_tiles(const IndexModel& index, Pass pass, std::span<const double> between,
                    std::span<Tile> tiles) {
    const auto labels = labels_of(index.model().cohort(), index.patients());
    parallel_for(tiles.size(), [&](std::size_t number) {
        Tile& tile = tiles[number];
        if (pass == Pass::first) {
            tile.has_counts = genes_with_counts(index.model(), number);
            tile.fit = index.start(number);
            tile.usable = tile.has_counts & ~index.converge(number, tile.has_counts, tile.fit);
        }
        PatientSlopes passing;
        PatientSlopes& slopes = tile.kept_slopes != nullptr ? *tile.kept_slopes : passing;
        if (pass == Pass::first || tile.kept_slopes == nullptr)
            patient_slopes(index, number, tile.fit, slopes);
        contrast_conditions(slopes, labels, {between, tile.multiplier}, tile.contrast,
                            pass == Pass::last ? nullptr : &tile.residuals);
        tile.usable &= finite_genes(tile);
    });
}

/// One of the residuals' matrices, summed over the usable genes.
Eigen::MatrixXd total(std::span<const Tile> tiles, std::vector<Doubles> ContrastResiduals::*member,
                      Eigen::Index n) {
    std::vector<Doubles> sums(packed_size(static_cast<std::size_t>(n)));
    for (const Tile& tile : tiles) {
        for (std::size_t i = 0; const Doubles& genes : tile.residuals.*member)
            sums[i++] +=
                make_lanes<double>([&](std::size_t lane) { return tile.usable[lane] ? genes[lane] : 0; });
    }
    return Eigen::MatrixXd::NullaryExpr(n, n, [&](Eigen::Index a, Eigen::Index b) {
        return sum_over_lanes(sums[packed(static_cast<std::size_t>(a), static_cast<std::size_t>(b))]);
    });
}

std::vector<double> packed_entries(const Eigen::MatrixXd& matrix) {
    std::vector<double> entries;
    for (Eigen::Index a = 0; a < matrix.rows(); ++a) {
        for (Eigen::Index b = 0; b <= a; ++b) entries.push_back(matrix(a, b));
    }
    return entries;
}

/// Solves the moment equations for the covariance between patients, and leaves the tiles contrasted at it.
/// Returns it packed.
std::vector<double> contrast_at_shared_covariance(const IndexModel& index, std::span<Tile> tiles) {
    using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;
    constexpr int max_steps = 12;
    const auto n = static_cast<Eigen::Index>(index.model().populations().n_covariates());
    // In the units of `whiten` below, each of the n² entries has a standard error of about 1.
    const double last_change = static_cast<double>(n) / 4;
    Eigen::MatrixXd between = Eigen::MatrixXd::Zero(n, n);
    std::vector<double> shared;
    for (int step = 0; step < max_steps; ++step) {
        shared = packed_entries(between);
        contrast_tiles(index, step == 0 ? Pass::first : Pass::again, shared, tiles);

        const Solver sensitivity(total(tiles, &ContrastResiduals::sensitivity, n));
        const double largest = sensitivity.eigenvalues().maxCoeff();
        if (!(largest > 0)) break;
        const Eigen::ArrayXd roots = sensitivity.eigenvalues().array().max(1e-12 * largest).sqrt().sqrt();
        const Eigen::MatrixXd whiten = roots.matrix().asDiagonal() * sensitivity.eigenvectors().transpose();
        const Eigen::MatrixXd colour = sensitivity.eigenvectors() * roots.inverse().matrix().asDiagonal();

        // A scoring step, then the nearest matrix that is a covariance.
        const Eigen::MatrixXd before = whiten * between * whiten.transpose();
        const Solver stepped(before +
                             colour.transpose() * total(tiles, &ContrastResiduals::excess, n) * colour);
        const Eigen::MatrixXd after = stepped.eigenvectors() *
                                      stepped.eigenvalues().cwiseMax(0).asDiagonal() *
                                      stepped.eigenvectors().transpose();
        if ((after - before).norm() < last_change) break;
        between = colour * after * colour.transpose();
    }
    return shared;
}

/// The median over the usable genes of each difference.
std::vector<double> usual_difference(std::span<const Tile> tiles) {
    std::vector<double> usual(tiles[0].contrast.difference.size());
    for (std::size_t slope = 0; slope < usual.size(); ++slope) {
        std::vector<double> values;
        for (const Tile& tile : tiles) {
            for (std::size_t lane = 0; lane < tile_width; ++lane) {
                if (tile.usable[lane]) values.push_back(tile.contrast.difference[slope][lane]);
            }
        }
        usual[slope] = median(values);
    }
    return usual;
}

/// Some genes vary between patients far more than others. Contrasts each at its own multiple of the
/// covariance.
void contrast_at_own_covariances(const IndexModel& index, const Between& shared, std::span<Tile> tiles) {
    if (shared.is_zero()) return;
    // With equal patients, this times the contrast's precision is a patient's weight.
    const double share = 1 / contrast_precision(labels_of(index.model().cohort(), index.patients()));

    const auto usual = usual_difference(tiles);
    std::vector<TileScatter> scatters;
    scatters.reserve(tiles.size());
    for (const Tile& tile : tiles) {
        scatters.push_back({tile.residuals.scatter, difference_scatter(tile.contrast, usual, shared, share),
                            make_lanes<double>([&](std::size_t lane) { return tile.usable[lane]; })});
    }
    for (std::size_t number = 0; const Doubles& multiplier : scatter_multipliers(scatters))
        tiles[number++].multiplier = multiplier;
    contrast_tiles(index, Pass::last, shared.shared, tiles);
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

SlopeContrasts slope_contrasts(const IndexModel& index, std::vector<PatientSlopes>& workspace) {
    const CountModel& model = index.model();
    const std::size_t n = model.populations().n_covariates();
    std::vector<Tile> tiles = make_tiles(index, workspace);

    const std::vector<double> between = contrast_at_shared_covariance(index, tiles);
    contrast_at_own_covariances(index, {between}, tiles);

    SlopeContrasts result;
    result.n_slopes = n;
    std::vector<double> scales;
    std::vector<double> df;
    result.precisions.reserve(model.n_genes() * n * n);
    for (std::size_t number = 0; number < tiles.size(); ++number) {
        Tile& tile = tiles[number];
        result.fits.push_back(std::move(tile.fit));
        for (std::size_t lane = 0; lane < genes_in_tile(number, model.n_genes()); ++lane) {
            const auto unusable = tile.has_counts[lane] ? TripletStatus::failed : TripletStatus::no_counts;
            result.status.push_back(tile.usable[lane] ? TripletStatus::ok : unusable);
            if (!tile.usable[lane]) continue;
            for (std::size_t a = 0; a < n; ++a) {
                result.estimates.push_back(tile.contrast.difference[a][lane]);
                result.variances.push_back(tile.contrast.variance[packed(a, a)][lane]);
                for (std::size_t b = 0; b < n; ++b)
                    result.precisions.push_back(tile.contrast.precision[packed(a, b)][lane]);
            }
            result.abundances.push_back(
                std::log(model.histogram(number).total(lane) / static_cast<double>(model.n_rows())));
            scales.push_back(tile.contrast.scale[lane]);
            df.push_back(tile.contrast.df[lane]);
        }
    }
    if (!scales.empty()) moderate(scales, std::round(median(df)), result);
    return result;
}

}  // namespace spide
