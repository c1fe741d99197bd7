#include "pilot/variation.hpp"

#include <algorithm>
#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "model/ebslopes/slope_model.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The genes' slopes about their strata's means, in units of a variance of counting noise + shape. So a gene
/// that varies on its own, by τ, has the variance 1 − h + τh in each of its df directions. All is 0 for a
/// gene that is not informative.
struct WhiteSlopes {
    MatrixXd values;  ///< (patients · types) × genes
    ArrayXd df;
    ArrayXd h;
    MatrixXd means;           ///< genes × types: over all patients, weighted.
    MatrixXd mean_variances;  ///< Likewise.
    MatrixXd scatter;

    [[nodiscard]] ArrayXd variances(const ArrayXd& multiples) const { return 1 - h + multiples * h; }
};

/// The first stage's covariance. It only sets the proportions, so it is kept away from 0, and from the huge
/// values that a density with next to no range can get.
MatrixXd shape_of(const SlopeModel& model) {
    const Spectrum spectrum = spectrum_of(model.between().covariance);
    return spectrum.with_values(spectrum.values.max(1e-3).min(4));
}

VectorXd lane_of(std::span<const Floats> entries, std::size_t lane) {
    VectorXd values(std::ssize(entries));
    for (Index i = 0; const Floats& entry : entries) values[i++] = entry[lane];
    return values;
}

/// One patient's part in one gene's regression.
struct PatientPart {
    VectorXd weights;  ///< Of its directions.
    VectorXd slopes;   ///< Along them.
    MatrixXd weight;   ///< W
};

void whiten_gene(const SlopeModel& model, const PatientBases& bases, const MatrixXd& shape, Index gene,
                 WhiteSlopes& white) {
    const Index n = shape.rows();
    const std::size_t lane = static_cast<std::size_t>(gene) % tile_width;
    MatrixXd all_weight = 1e-8 * MatrixXd::Identity(n, n);
    VectorXd all_score = VectorXd::Zero(n);
    ArrayXd squares = ArrayXd::Zero(n);
    ArrayXd precisions = ArrayXd::Constant(n, 1e-300);
    double between = 0;
    double df = 0;
    for (const PatientDesign::Stratum& stratum : model.design().strata()) {
        std::vector<PatientPart> parts;
        MatrixXd weight = 1e-8 * MatrixXd::Identity(n, n);
        MatrixXd through_shape = MatrixXd::Zero(n, n);
        VectorXd score = VectorXd::Zero(n);
        for (const std::size_t i : stratum) {
            const PatientBasis& basis = bases.patients[i];
            const PatientSum sum = model.genes().sums.of(static_cast<std::size_t>(gene) / tile_width, i);
            const double information = sum.information[lane];
            PatientPart& part = parts.emplace_back();
            part.weights = information / (1 + information * basis.between);
            part.slopes = basis.dual.cast<double>() * lane_of(sum.score, lane) / std::max(information, 1e-30);
            part.weight = basis.with_diagonal(part.weights);
            weight += part.weight;
            through_shape += congruent(shape, part.weight);
            score += basis.root.cast<double>() * part.weights.cwiseProduct(part.slopes);
            df += information > 0 ? static_cast<double>(basis.rank()) : 0;
        }
        df -= static_cast<double>(n);
        const VectorXd centre = solve_symmetric(weight, score);
        between += weight.cwiseProduct(shape).sum() - solve_symmetric(weight, through_shape).trace();
        for (std::size_t place = 0; const PatientPart& part : parts) {
            const std::size_t i = stratum[place++];
            const PatientBasis& basis = bases.patients[i];
            const VectorXd residual = part.slopes - VectorXd(basis.root.cast<double>().transpose() * centre);
            white.values.col(gene).segment(static_cast<Index>(i) * n, residual.size()) =
                part.weights.cwiseSqrt().cwiseProduct(residual);
            if (residual.size() < n || !(part.weights[0] > 0)) continue;
            const MatrixXd to_slopes = basis.dual.transpose().cast<double>();
            const ArrayXd variances = VectorXd(to_slopes.cwiseAbs2() * part.weights.cwiseInverse());
            squares += VectorXd(to_slopes * residual).array().square() / variances;
            precisions += variances.inverse();
        }
        all_weight += weight;
        all_score += score;
    }
    white.df[gene] = std::max(df, 1.0);
    white.h[gene] = std::clamp(between / white.df[gene], 0.0, 0.999);
    const double inflation =
        static_cast<double>(model.design().n_patients()) / static_cast<double>(model.design().n_free());
    white.scatter.row(gene) = (squares / precisions * inflation).sqrt();

    const MatrixXd covariance = solve_symmetric(all_weight, MatrixXd::Identity(n, n));
    white.means.row(gene) = covariance * all_score;
    white.mean_variances.row(gene) = covariance.diagonal();
}

WhiteSlopes white_slopes(const SlopeModel& model, const MatrixXd& shape, const MatrixXd& counts) {
    const Index n_genes = counts.rows();
    const MatrixXd zeros = MatrixXd::Zero(n_genes, shape.rows());
    WhiteSlopes white{MatrixXd::Zero(counts.cols() * shape.rows(), n_genes),
                      ArrayXd::Zero(n_genes),
                      ArrayXd::Zero(n_genes),
                      zeros,
                      zeros,
                      zeros};
    const PatientBases bases(model.terms(), shape, 0, model.n_slopes());
    parallel_for(model.usable_genes().size(), [&](std::size_t g) {
        const auto gene = static_cast<Index>(model.usable_genes()[g]);
        if (counts.row(gene).mean() >= informative_counts) whiten_gene(model, bases, shape, gene, white);
    });
    return white;
}

/// The directions along which genes vary together, by the rule of `ebslopes`. They may take up half of the
/// degrees of freedom, since the larger cohorts will show them all.
MatrixXd programme_directions(const WhiteSlopes& white, SlopeVariation& variation) {
    const auto n_genes = static_cast<double>(variation.n_informative);
    // No one gene may make a programme.
    const ArrayXd scales =
        (white.values.colwise().squaredNorm().transpose().array() / white.df.max(1)).max(1);
    const MatrixXd levelled = white.values * (scales * n_genes).rsqrt().matrix().asDiagonal();
    const MatrixXd covariance = levelled * levelled.transpose();
    const Spectrum spectrum = leading_spectrum(
        [&](const VectorXd& vector) -> VectorXd { return covariance * vector; }, covariance.diagonal(),
        3 * ebslopes_constants.max_programmes, [](const ArrayXd& values) { return values.size(); });
    const double df = white.df.sum() / n_genes;
    const Index most = std::min({static_cast<Index>(ebslopes_constants.max_programmes),
                                 spectrum.values.size(), static_cast<Index>(df / 2)});
    for (Index j = 0; j < most; ++j)
        variation.eigenvalues.push_back(spectrum.values[j] * df / covariance.trace());

    Index rank = 0;
    for (double noise = covariance.trace(); rank < most; noise -= spectrum.values[rank++]) {
        const double left = df - static_cast<double>(rank);
        const double spread = std::pow(1 + std::sqrt(left / n_genes), 2);
        if (spectrum.values[rank] <= ebslopes_constants.edge_margin * spread * noise / left) break;
    }
    return spectrum.vectors.leftCols(rank);
}

/// Each gene's posterior of τ, from its squares outside the programmes, which are a scaled χ². The prior is
/// the mixture of greatest likelihood, by EM.
MatrixXd own_chances(const WhiteSlopes& white, const ArrayXd& squares, const ArrayXd& df) {
    constexpr int n_steps = 400;
    MatrixXd likelihoods(squares.size(), std::ssize(SlopeVariation::multiples));
    for (Index m = 0; const double multiple : SlopeVariation::multiples) {
        const ArrayXd variances = white.variances(ArrayXd::Constant(squares.size(), multiple));
        likelihoods.col(m++) = -0.5 * (df * variances.log() + squares / variances);
    }
    for (auto row : likelihoods.rowwise()) row = (row.array() - row.maxCoeff()).max(-300).exp();

    const ArrayXd counts = (white.df > 0).cast<double>();
    VectorXd shares = VectorXd::Ones(likelihoods.cols());
    for (int step = 0; step < n_steps; ++step) {
        const VectorXd ratios = counts / (likelihoods * shares).array();
        shares = (shares.array() * (likelihoods.transpose() * ratios).array() / counts.sum()).max(1e-100);
    }
    MatrixXd chances = likelihoods * shares.asDiagonal();
    for (auto row : chances.rowwise()) row /= row.sum();
    return chances;
}

/// A gene's part along a programme is L √(h · df) and noise. L has a normal prior, whose variance is found by
/// moments.
void find_loadings(const WhiteSlopes& white, const MatrixXd& parts, SlopeVariation& variation) {
    const ArrayXd noise = white.variances(
        ArrayXd::NullaryExpr(parts.rows(), [&](Index gene) { return variation.own_multiple(gene); }));
    const ArrayXd gain = white.h * white.df;
    variation.loadings = variation.loading_sds = parts;
    for (Index j = 0; j < parts.cols(); ++j) {
        const ArrayXd part = parts.col(j);
        const double prior =
            std::max(0.0, (white.h * (part.square() - noise)).sum() / (white.h * gain).sum());
        const ArrayXd posterior = prior * noise / (noise + prior * gain);
        variation.loadings.col(j) = posterior * gain.sqrt() * part / noise;
        variation.loading_sds.col(j) = posterior.sqrt();
    }
}

/// The posterior means under a normal prior for each type.
MatrixXd common_slopes(const WhiteSlopes& white) {
    // Keeps the few brightest genes from deciding the prior.
    constexpr double typical_variance = 0.05;
    MatrixXd slopes = white.means;
    for (Index k = 0; k < slopes.cols(); ++k) {
        const ArrayXd noise = white.mean_variances.col(k);
        const ArrayXd weights = (white.df > 0).cast<double>() / (noise + typical_variance).square();
        const double excess = (weights * (slopes.col(k).array().square() - noise)).sum() / weights.sum();
        const double prior = std::clamp(excess, 1e-9, 1.0);
        slopes.col(k).array() *= prior / (prior + noise);
    }
    return slopes;
}

}  // namespace

void SlopeVariation::assume(double sd) {
    shape = sd * sd * MatrixXd::Identity(common.cols(), common.cols());
    chances = MatrixXd::Zero(common.rows(), std::ssize(multiples));
    chances.col(std::ranges::find(multiples, 1.0) - multiples.begin()).setOnes();
    loadings = loading_sds = MatrixXd(common.rows(), 0);
}

double SlopeVariation::own_multiple(Index gene) const {
    return chances.row(gene).dot(Eigen::Map<const VectorXd>(multiples.data(), std::ssize(multiples)));
}

double SlopeVariation::programme_multiple(Index gene) const {
    return loadings.row(gene).squaredNorm() + loading_sds.row(gene).squaredNorm();
}

SlopeVariation learn_variation(const SlopeModel& model, const MatrixXd& counts) {
    SlopeVariation variation;
    variation.shape = shape_of(model);
    variation.common = MatrixXd::Zero(counts.rows(), variation.shape.rows());
    const WhiteSlopes white = white_slopes(model, variation.shape, counts);
    variation.n_informative = static_cast<std::size_t>((white.df > 0).count());
    if (variation.n_informative < fewest_informative_genes) return variation;

    const MatrixXd parts = white.values.transpose() * programme_directions(white, variation);
    const ArrayXd squares = white.values.colwise().squaredNorm().transpose() - parts.rowwise().squaredNorm();
    variation.chances =
        own_chances(white, squares.max(0), (white.df - static_cast<double>(parts.cols())).max(0));
    find_loadings(white, parts, variation);
    variation.common = common_slopes(white);
    variation.scatter = white.scatter;
    return variation;
}

}  // namespace spide
