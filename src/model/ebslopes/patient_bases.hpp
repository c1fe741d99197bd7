#pragma once

#include <Eigen/Core>
#include <vector>

#include "model/sums/index_terms.hpp"

namespace spide {

/// Directions in which a patient's counting noise and the variation between patients are both uncorrelated:
/// G = R Rᵀ, and Rᵀ B R is diagonal. Every gene's weight (M + λB)⁻¹ is then R · diag(w) · Rᵀ, with
/// w = a / (1 + aλΛ), so that no gene and patient needs a factorisation of its own.
struct PatientBasis {
    std::size_t first = 0;    ///< Of its directions among those of all patients.
    Eigen::MatrixXd root;     ///< R: slopes × directions
    Eigen::ArrayXf between;   ///< Λ, the diagonal of Rᵀ B R.
    Eigen::MatrixXf padded;   ///< R again, as add_weighted_square needs it.
    Eigen::MatrixXf dual;     ///< The pseudo-inverse of R, which turns a score into the directions.
    Eigen::MatrixXf squares;  ///< The squares of R's entries, above those of Ḡ⁻¹R.

    [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(root.cols()); }
    [[nodiscard]] SharedMatrix shared_root() const {
        return shared(padded).top_rows(static_cast<std::size_t>(root.rows()));
    }
    /// R · diag(values) · Rᵀ
    [[nodiscard]] Eigen::MatrixXd with_diagonal(const Eigen::VectorXd& values) const;
};

struct PatientBases {
    /// `between` is B.
    PatientBases(const IndexTerms& terms, const Eigen::MatrixXd& between);

    std::vector<PatientBasis> patients;
    std::size_t n_slopes = 0;
    std::size_t n_directions = 0;  ///< Of all patients.
};

}  // namespace spide
