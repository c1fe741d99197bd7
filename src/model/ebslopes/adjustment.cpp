#include "model/ebslopes/adjustment.hpp"

#include <algorithm>
#include <cmath>

#include "model/ebslopes/constants.hpp"
#include "numerics/symmetric.hpp"
#include "spide/stats/distributions.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// The information on the differences of slopes, net of the strata, in a gene with the typical weights.
MatrixXd typical_information(const PatientScores& scores, const VectorXd& contrast) {
    const auto n = static_cast<Index>(scores.n_slopes);
    MatrixXd information = MatrixXd::Zero(n, n);
    for (const PatientDesign::Stratum& stratum : scores.design.strata()) {
        MatrixXd total = MatrixXd::Zero(n, n);
        MatrixXd moment = total;
        for (const std::size_t i : stratum) {
            const double c = contrast[static_cast<Index>(i)];
            total += scores.typical_weights[i];
            moment += c * scores.typical_weights[i];
            information += c * c * scores.typical_weights[i];
        }
        if (scores.design.has_means()) information -= MatrixXd(moment * solve_symmetric(total, moment));
    }
    return information;
}

/// The test of a programme without its p and q.
Programme::Test estimate_programme(const IndexScores& index, std::size_t programme, std::uint32_t niche,
                                   const VectorXd& contrast) {
    const auto slopes = index.programmes.patient_slopes[programme].col(niche);
    const double estimate = contrast.dot(slopes) / contrast.squaredNorm();
    const double variance =
        (slopes - estimate * contrast).squaredNorm() / static_cast<double>(index.scores.design.n_free() - 1);
    return {niche, estimate, std::sqrt(variance / contrast.squaredNorm())};
}

/// The test on the niche with the largest |t|.
Programme::Test leading_test(const IndexScores& index, std::size_t programme, const VectorXd& contrast) {
    const std::uint32_t niche = std::ranges::max(index.niches, {}, [&](std::uint32_t k) {
        const Programme::Test test = estimate_programme(index, programme, k, contrast);
        return std::abs(test.estimate / test.se);
    });
    return test_programme(index, programme, niche, contrast);
}

}  // namespace

Programme::Test test_programme(const IndexScores& index, std::size_t programme, std::uint32_t niche,
                               const VectorXd& contrast) {
    Programme::Test test = estimate_programme(index, programme, niche, contrast);
    test.p =
        student_two_sided_p(test.estimate / test.se, static_cast<double>(index.scores.design.n_free() - 1));
    test.q = std::min(test.p * static_cast<double>(index.programmes.size() * index.n_table_pairs), 1.0);
    return test;
}

ContrastScores blank_scores(const PatientScores& scores) {
    const GeneColumns zeros(scores.n_slopes, GeneColumn(scores.n_genes));
    return {zeros, zeros};
}

Adjustment::Adjustment(std::size_t n_genes, std::size_t n_slopes)
    : regressors_(1, GeneColumn(n_genes)),
      fitted_(n_slopes, regressors_[0]),
      residuals_(fitted_),
      scratch_(fitted_),
      factors_(n_genes),
      weights_(n_genes) {}

void Adjustment::fit(const IndexScores& index, const VectorXd& contrast, const ContrastScores& raw) {
    index_ = &index;
    contrast_ = &contrast;
    raw_ = &raw;
    const Programmes& programmes = index.programmes;
    regressors_.resize(std::max(regressors_.size(), n_known() + programmes.size()), factors_);
    scratch_.resize(std::max(scratch_.size(), programmes.size()), factors_);
    regressors_[0] = index.scores.sensitivity;
    std::ranges::copy(index.scores.leaks, regressors_.begin() + 1);

    // The white scores' parts along the contrast are linear in U, so they take no pass over the patients.
    const MatrixXd information = typical_information(index.scores, contrast);
    const MatrixXd basis = whitening_basis(information);
    for (std::size_t k = 0; k < fitted_.size(); ++k) {
        multiply(raw.z[k], raw.sd[k], scratch_[k]);
        multiply(scratch_[k], programmes.unit, scratch_[k]);
    }
    combine(ColumnSpan{scratch_}.first(fitted_.size()), basis, fitted_);

    find_loadings(basis);
    variance_factors(programmes, fitted_, loadings(), contrast_df(), factors_);
    regress_robustly(without_real_responses(information));
}

double Adjustment::evidence(std::uint32_t niche) const {
    const PatientScores& scores = index_->scores;
    return slope_evidence({residuals_[niche], raw_->sd[niche], factors_, inflations_[niche],
                           scores.bright_variances[niche] * contrast_->squaredNorm()},
                          scores.n_usable);
}

GeneColumns Adjustment::offsets() const {
    const Index n = coefficients_.rows() - 1;
    GeneColumns offsets(residuals_.size(), factors_);
    combine(ColumnSpan{regressors_}.subspan(1, static_cast<std::size_t>(n)), coefficients_.bottomRows(n),
            offsets);
    return offsets;
}

double Adjustment::contrast_df() const {
    return index_->scores.df * (1 - 1 / static_cast<double>(index_->scores.design.n_free()));
}

/// Loadings must come from how patients differ within a condition, or a gene's effect would predict itself.
/// So the contrast is projected out of the blind directions, and those of Rayleigh and Ritz within what
/// remains are kept if they are still above the edge. A direction that was only the effects then drops out.
void Adjustment::find_loadings(const MatrixXd& basis) {
    const Programmes& programmes = index_->programmes;
    rank_ = 0;
    if (programmes.size() == 0) return;
    const auto n = static_cast<Index>(programmes.size());
    MatrixXd overlap = MatrixXd::Zero(basis.rows(), n);
    for (Index i = 0; const MatrixXd& direction : programmes.directions)
        overlap += (*contrast_)[i++] * direction;
    overlap = basis.transpose() * overlap;
    combine(fitted_, -overlap, scratch_, programmes.loadings);

    // The ridge is for a direction that lies wholly in the contrast.
    const MatrixXd orthonormal =
        whitening_basis((1 + 1e-4) * MatrixXd::Identity(n, n) - MatrixXd(overlap.transpose() * overlap));
    const ColumnSpan projected = ColumnSpan{scratch_}.first(programmes.size());
    const Spectrum spectrum =
        spectrum_of(congruent(cross_products(projected, programmes.levelling, projected), orthonormal));
    const Index rank = (spectrum.values > programmes.edge).count();
    rank_ = static_cast<std::size_t>(rank);
    combine(projected, orthonormal * MatrixXd(spectrum.vectors.leftCols(rank)),
            std::span{regressors_}.subspan(n_known()));
}

/// The z-scores that the regression should explain. What a programme's significant response adds to its
/// members is taken out of them, and so stays in the residuals.
ColumnSpan Adjustment::without_real_responses(const MatrixXd& information) {
    const Programmes& programmes = index_->programmes;
    const GeneColumn& usable = index_->scores.usable;
    const VectorXd sd = information.diagonal().cwiseSqrt();
    ColumnSpan targets = raw_->z;
    for (std::size_t j = 0; j < programmes.size(); ++j) {
        const Programme::Test test = leading_test(*index_, j, *contrast_);
        if (!(test.q < ebslopes_constants.programme_level)) continue;
        const ColumnSpan specific = programmes.specific;
        const MatrixXd sizes = solve_symmetric(cross_products(specific, usable, specific),
                                               cross_products(specific, usable, {&raw_->z[test.niche], 1}));
        GeneColumn members(index_->scores.n_genes);
        for (const Programme::Member& member : programmes.members[j])
            members[member.gene] = specific[1 + j][member.gene];
        const VectorXd correlations = information.col(test.niche).cwiseQuotient(sd) / sd[test.niche];
        combine({&members, 1}, -sizes(static_cast<Index>(1 + j), 0) * correlations.transpose(), scratch_,
                targets);
        targets = ColumnSpan{scratch_}.first(targets.size());
    }
    return targets;
}

void Adjustment::regress_robustly(ColumnSpan targets) {
    const ColumnSpan regressors = ColumnSpan{regressors_}.first(n_known() + rank_);
    for (const ColumnSpan outlying : {ColumnSpan{}, ColumnSpan{residuals_}}) {
        regression_weights(index_->scores.usable, factors_, outlying, inflations_, weights_);
        coefficients_ = solve_symmetric(cross_products(regressors, weights_, regressors),
                                        cross_products(regressors, weights_, targets));
        inflations_ = effects().colwise().squaredNorm().array() + 1;
        combine(regressors, -coefficients_, residuals_, raw_->z);
    }
}

}  // namespace spide
