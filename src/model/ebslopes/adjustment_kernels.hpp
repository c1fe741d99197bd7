#pragma once

#include <span>

#include "model/ebslopes/programmes.hpp"

// The second stage's passes over the genes. Results must have their sizes already.

namespace spide {

void multiply(const GeneColumn& x, const GeneColumn& y, GeneColumn& product);

void sum_squares(ColumnSpan columns, GeneColumn& sums);

/// The score of each slope's difference under one labelling, with that slope alone allowed to differ.
struct ContrastScores {
    GeneColumns z;
    GeneColumns sd;  ///< Of the score U = Σ c e, which is z · sd.
};

/// For several contrasts c at once, so that the patients' scores are read once for all of them.
void score_contrasts(const PatientScores& scores, std::span<const Eigen::VectorXd> contrasts,
                     std::span<ContrastScores> results);

/// A gene's variance included its programmes' share. This is its scatter beside them, over the variance that
/// they leave. `squares` are of white scores with `df` degrees of freedom, of which the loadings are some.
void own_scatter(const GeneColumn& squares, ColumnSpan loadings, double df, GeneColumn& scatter);

/// The factor on each gene's variance: the share that the loadings leave, times its moderated own scatter if
/// that is above 1. `fitted` are the white scores' parts along the contrast, which leave `df`.
void variance_factors(const Programmes& programmes, ColumnSpan fitted, ColumnSpan loadings, double df,
                      GeneColumn& factors);

/// usable / factor, and less for a gene with a large residual z. `inflations` are further factors on each
/// slope's variance. With no residuals, nothing is large.
void regression_weights(const GeneColumn& usable, const GeneColumn& factors, ColumnSpan residuals,
                        const Eigen::VectorXd& inflations, GeneColumn& weights);

/// One slope's scores, once the programmes are subtracted.
struct AdjustedSlope {
    const GeneColumn& residuals;  ///< Their variance is factor · inflation.
    const GeneColumn& sd;
    const GeneColumn& factors;
    double inflation;
    double bright_variance;  ///< The sd² of a bright gene.
};

/// The log-likelihood ratio of "some genes respond" against "none does", at the best of a few alternatives,
/// and at least 0.
[[nodiscard]] double slope_evidence(const AdjustedSlope& slope, std::size_t n_usable);

}  // namespace spide
