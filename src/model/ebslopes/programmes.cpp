#include "model/ebslopes/programmes.hpp"

#include <algorithm>
#include <cmath>

#include "model/ebslopes/adjustment_kernels.hpp"
#include "model/ebslopes/constants.hpp"
#include "numerics/symmetric.hpp"
#include "spide/numerics/parallel.hpp"
#include "spide/stats/summary.hpp"
#include "spide/stats/variance_prior.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd power(const MatrixXd& matrix, double exponent) {
    const Spectrum spectrum = spectrum_of(matrix);
    return spectrum.with_values(
        spectrum.values.unaryExpr([=](double value) { return value > 0 ? std::pow(value, exponent) : 0; }));
}

/// Returns the white scores, and sets their units so that their squares add up to df times the gene's scale.
GeneColumns whiten(const PatientScores& scores, Programmes& programmes) {
    const std::size_t n = scores.n_slopes;
    GeneColumns white = blank_columns(scores.scores.size(), scores.n_genes);
    parallel_for(scores.design.n_patients(), [&](std::size_t i) {
        combine(std::span{scores.scores}.subspan(i * n, n), scores.whitening[i],
                std::span{white}.subspan(i * n, n));
    });
    programmes.unit = programmes.squares = programmes.levelling = GeneColumn(scores.n_genes);
    GeneColumn found(scores.n_genes);
    sum_squares(white, found);
    for (std::size_t gene = 0; gene < scores.n_genes; ++gene) {
        if (!(found[gene] > 0 && scores.scale[gene] > 0)) continue;
        programmes.squares[gene] = static_cast<float>(scores.df) * scores.scale[gene];
        programmes.unit[gene] = std::sqrt(programmes.squares[gene]) / std::sqrt(found[gene]);
        programmes.levelling[gene] =
            1 / (std::max(scores.scale[gene], 1.0F) * static_cast<float>(scores.n_usable));
    }
    parallel_for(white.size(), [&](std::size_t j) { multiply(white[j], programmes.unit, white[j]); });
    return white;
}

/// How many of the leading eigenvalues lie above the edge of the noise that the others make, which it sets.
Index count_programmes(const Eigen::ArrayXd& values, double trace, const PatientScores& scores,
                       double& edge) {
    const Index most = std::min({static_cast<Index>(ebslopes_constants.max_programmes), values.size(),
                                 static_cast<Index>(ebslopes_constants.max_programme_share * scores.df)});
    double noise = trace;
    for (Index rank = 0;; ++rank) {
        const double df = scores.df - static_cast<double>(rank);
        edge = ebslopes_constants.edge_margin * noise / df *
               std::pow(1 + std::sqrt(df / static_cast<double>(scores.n_usable)), 2);
        if (rank == most || values[rank] <= edge) return rank;
        noise -= values[rank];
    }
}

/// The covariance of the white scores is never formed, since that would cost the square of the patients.
MatrixXd leading_directions(ColumnSpan white, const PatientScores& scores, Programmes& programmes) {
    const double trace =
        cross_products({&programmes.squares, 1}, programmes.levelling, {&scores.usable, 1})(0);
    const auto count = [&](const Eigen::ArrayXd& values) {
        return count_programmes(values, trace, scores, programmes.edge);
    };
    // This start owes nothing to the order of the patients or the genes.
    const Spectrum spectrum = leading_spectrum(
        [&](const Eigen::VectorXd& vector) { return gram_times(white, programmes.levelling, vector); },
        cross_products(white, programmes.levelling, {&programmes.squares, 1}),
        4 * ebslopes_constants.max_programmes, count);
    return spectrum.vectors.leftCols(count(spectrum.values));
}

/// Kaiser's varimax rotation, towards programmes of few genes each, so that one real response is tested as
/// one.
MatrixXd varimax(ColumnSpan loadings, const PatientScores& scores) {
    constexpr int n_steps = 12;
    const auto n_genes = static_cast<double>(scores.n_usable);
    const Eigen::VectorXd sizes = cross_products(loadings, scores.usable, loadings).diagonal() / n_genes;
    const MatrixXd standardise = sizes.cwiseSqrt().cwiseInverse().asDiagonal();
    GeneColumns turned(loadings.size(), GeneColumn(scores.n_genes));
    GeneColumns cubes = turned;
    MatrixXd rotation = MatrixXd::Identity(sizes.size(), sizes.size());
    for (int step = 0; step < n_steps && loadings.size() > 1; ++step) {
        combine(loadings, standardise * rotation, turned);
        for (std::size_t j = 0; j < turned.size(); ++j) {
            multiply(turned[j], turned[j], cubes[j]);
            multiply(cubes[j], turned[j], cubes[j]);
        }
        const Eigen::VectorXd means = cross_products(turned, scores.usable, turned).diagonal() / n_genes;
        const MatrixXd gradient =
            standardise * MatrixXd(cross_products(loadings, scores.usable, cubes) -
                                   cross_products(loadings, scores.usable, turned) * means.asDiagonal());
        const MatrixXd nearest = gradient * power(gradient.transpose() * gradient, -0.5);
        // A singular gradient has no nearest rotation.
        if (!MatrixXd(nearest.transpose() * nearest).isIdentity(1e-6)) break;
        rotation = nearest;
    }
    return rotation;
}

/// The residuals of the loadings' regression on the sensitivity, by least absolute deviations.
GeneColumn without_shift(GeneColumn loadings, const GeneColumn& sensitivity,
                         std::span<const std::size_t> genes) {
    std::vector<double> ratios;
    double excess = 0;
    for (const std::size_t gene : genes) {
        ratios.push_back(loadings[gene] / sensitivity[gene]);
        excess += sensitivity[gene];
    }
    float median = 0;
    for (const std::size_t g : ascending_order(ratios)) {
        median = static_cast<float>(ratios[g]);
        excess -= 2 * sensitivity[genes[g]];
        if (excess <= 0) break;
    }
    for (const std::size_t gene : genes) loadings[gene] -= median * sensitivity[gene];
    return loadings;
}

/// Returns each gene's slope over the programme's, and lists the members. Their root mean square of that,
/// weighted by precision, is 1, and their mean is positive.
GeneColumn relative_slopes(const GeneColumn& loadings, const PatientScores& scores,
                           std::span<const std::size_t> genes, std::vector<Programme::Member>& members) {
    double squares = 0;
    double sum = 0;
    double precision = 0;
    for (const std::size_t gene : genes) {
        if (std::abs(loadings[gene]) <= ebslopes_constants.member_loading) continue;
        members.push_back({gene});
        squares += std::pow(loadings[gene], 2);
        sum += loadings[gene] * scores.sensitivity[gene];
        precision += std::pow(scores.sensitivity[gene], 2);
    }
    const auto unit =
        static_cast<float>(members.empty() ? 1 : std::copysign(std::sqrt(precision / squares), sum));
    GeneColumn slopes(scores.n_genes);
    for (const std::size_t gene : genes) slopes[gene] = unit * loadings[gene] / scores.sensitivity[gene];
    for (Programme::Member& member : members) member.loading = slopes[member.gene];
    return slopes;
}

/// Each patient's weighted regression of the genes' slopes on their parts in a programme.
void find_patient_slopes(const SlopeModel& model, const PatientScores& scores, Programmes& programmes) {
    // Of the mean information. It keeps a patient with few cells from swamping an unweighted test.
    constexpr double ridge = 0.05;
    const auto n = static_cast<Index>(scores.n_slopes);
    const auto n_patients = static_cast<Index>(scores.design.n_patients());
    GeneColumns parts;
    programmes.specific = {scores.sensitivity};
    GeneColumns without_leaks = programmes.loadings;
    combine(scores.leaks, -cross_products(scores.leaks, scores.usable, programmes.loadings), without_leaks,
            programmes.loadings);
    for (const GeneColumn& loadings : without_leaks) {
        programmes.specific.push_back(without_shift(loadings, scores.sensitivity, model.usable_genes()));
        parts.push_back(relative_slopes(programmes.specific.back(), scores, model.usable_genes(),
                                        programmes.members.emplace_back()));
    }
    const MatrixXd sums = cross_products(scores.scores, scores.usable, parts);
    for (GeneColumn& part : parts) multiply(part, part, part);

    for (Index j = 0; const std::vector<MatrixXd>& weights : model.pooled_weights(parts)) {
        MatrixXd floor = MatrixXd::Zero(n, n);
        for (const MatrixXd& weight : weights) floor += weight * (ridge / static_cast<double>(n_patients));
        MatrixXd& slopes = programmes.patient_slopes.emplace_back(n_patients, n);
        for (Index i = 0; const MatrixXd& weight : weights) {
            slopes.row(i) = solve_symmetric(weight + floor, sums.block(i * n, j, n, 1)).transpose();
            ++i;
        }
        for (auto column : slopes.colwise()) column = scores.design.residuals(column);
        ++j;
    }
}

void fit_scatter_prior(const SlopeModel& model, const PatientScores& scores, Programmes& programmes) {
    const auto genes = model.usable_genes();
    programmes.own_share = scores.usable;
    programmes.prior_part = GeneColumn(scores.n_genes);
    GeneColumn scatter(scores.n_genes);
    own_scatter(programmes.squares, programmes.loadings, scores.df, scatter);

    std::vector<double> values(genes.size());
    std::ranges::transform(genes, values.begin(), [&](std::size_t gene) { return scatter[gene]; });
    const double df = scores.df - static_cast<double>(programmes.size());
    VariancePrior prior = fit_variance_prior(values, std::vector(genes.size(), df), model.abundances());
    for (std::size_t g = 0; g < genes.size(); ++g) {
        const double own_share = df / (df + prior.df[g]);
        programmes.own_share[genes[g]] = static_cast<float>(own_share);
        programmes.prior_part[genes[g]] = static_cast<float>((1 - own_share) * prior.variance[g]);
    }
    programmes.prior_df = std::move(prior.df);
}

}  // namespace

Programmes find_programmes(const SlopeModel& model, const PatientScores& scores) {
    Programmes programmes;
    const GeneColumns white = whiten(scores, programmes);
    MatrixXd directions = leading_directions(white, scores, programmes);
    if (directions.cols() > 0) {
        programmes.loadings.assign(static_cast<std::size_t>(directions.cols()), GeneColumn(scores.n_genes));
        combine(white, directions, programmes.loadings);
        directions = directions * varimax(programmes.loadings, scores);
        combine(white, directions, programmes.loadings);
        const auto n = static_cast<Index>(scores.n_slopes);
        for (std::size_t i = 0; i < scores.whitening.size(); ++i) {
            const MatrixXd own = scores.whitening[i] * directions.middleRows(n * static_cast<Index>(i), n);
            programmes.directions.emplace_back(scores.typical_weights[i] * own);
        }
        find_patient_slopes(model, scores, programmes);
    }
    fit_scatter_prior(model, scores, programmes);
    return programmes;
}

}  // namespace spide
