#pragma once

#include <span>
#include <vector>

#include "model/sums/patient_sums.hpp"

namespace spide {

/// A gene, with what one pass said of the slopes that all its patients share.
struct FitStart {
    std::size_t gene = 0;
    double information = 0;  ///< As a multiple of Ḡ.
    Eigen::VectorXd score;   ///< Along the eigenvectors of Ḡ.
};

/// Fits a negative-binomial regression to each of the genes, with an intercept for each section and slopes
/// that all patients share, and replaces its sums and its ψ. A gene whose fit fails is left with sums of 0.
/// A step costs cells × slopes: no gene's information is ever added up over cells.
void fit_genes(const IndexTerms& terms, const FitRule& rule, std::vector<FitStart> starts, PatientSums& sums,
               std::span<Floats> psi);

}  // namespace spide
