#pragma once

#include "model/ebslopes/patient_regression.hpp"

namespace spide {

/// B, the covariance of a gene's true slopes between patients, with the bases that it gives.
struct BetweenPatients {
    /// `information` is that of a bright gene.
    BetweenPatients(const IndexTerms& terms, Eigen::MatrixXd between, double information);

    Eigen::MatrixXd covariance;
    PatientBases bases;
};

/// Moves B to where Σ e eᵀ over the patients and the genes of `sums` is nearest its expectation. The scores e
/// are those of the residuals from all of the layout's columns.
void fit_between_patients(const IndexTerms& terms, const PatientSums& sums, const RegressionLayout& layout,
                          double information, BetweenPatients& between);

}  // namespace spide
