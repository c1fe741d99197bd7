#pragma once

#include <vector>

#include "model/ebslopes/gene_columns.hpp"
#include "model/ebslopes/slope_model.hpp"
#include "model/ebslopes/spillover.hpp"

namespace spide {

/// A tile's regression on a contrast, net of the design.
struct ContrastEquations {
    std::vector<Floats> equations;  ///< As PatientRegression::last_equations.
    /// The variance of each slope's score, and then of each estimate, over what the information says.
    std::vector<Floats> inflations;
};

/// What the first stage leaves for the permutations: a few numbers for each gene, patient and slope. A gene
/// that is not usable has 0 throughout.
struct PatientScores {
    PatientDesign design;
    std::size_t n_slopes = 0;
    std::size_t n_genes = 0;  ///< Usable or not.
    std::size_t n_usable = 0;

    GeneColumns scores = {};     ///< e, the weighted residuals: patients × slopes, patient after patient.
    GeneColumns variances = {};  ///< The diagonal of Q, likewise.
    GeneColumns inverse_variances = {};  ///< 1 / Σ Q: strata × slopes.
    GeneColumn usable = {};              ///< 1 or 0.
    GeneColumn scale = {};               ///< As in PatientRegression.
    /// Σ tr W / √(Σ tr Q): how far a change of slope moves the gene's z, but for a factor that all share.
    GeneColumn sensitivity = {};
    GeneColumns leaks = {};  ///< As TypeMeans gives them.
    /// For each slope, the upper quartile over genes of the mean Q over patients.
    std::vector<double> bright_variances = {};
    /// T: each patient's W, over the gene's Σ tr W, summed over genes. It has a small ridge.
    std::vector<Eigen::MatrixXd> typical_weights = {};
    std::vector<Eigen::MatrixXd> whitening = {};  ///< For each T, a basis in which it is the identity.
    /// The directions of all patients that carry more weight than that ridge, less the design's share.
    double df = 0;
    std::vector<ContrastEquations> contrast = {};  ///< For each tile, if the model has a contrast.
};

[[nodiscard]] PatientScores patient_scores(const SlopeModel& model, const Spillover& spillover);

}  // namespace spide
