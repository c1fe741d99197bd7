#pragma once

#include <Eigen/Core>
#include <vector>

#include "model/sums/index_terms.hpp"

namespace spide {

/// Directions in which a patient's counting noise and the variation between patients are both uncorrelated:
/// G = R Rᵀ, and Rᵀ B R is a diagonal matrix Λ. Every gene's weight (M + λB)⁻¹ is then R · diag(w) · Rᵀ, with
/// w = a / (1 + aλΛ), so that no gene and patient needs a factorisation of its own.
///
/// Directions with a like Λ form a *band*, and share its mean. With a fixed number of bands, a gene's weight
/// costs the square of the slopes and not their cube.
struct PatientBasis {
    struct Band {
        std::size_t begin = 0;  ///< Its columns of R.
        std::size_t end = 0;
        float between = 0;  ///< Its mean Λ.

        [[nodiscard]] float size() const { return static_cast<float>(end - begin); }
    };

    std::size_t first = 0;       ///< Of its directions among those of all patients.
    std::size_t first_band = 0;  ///< Likewise.
    std::vector<Band> bands;
    Eigen::MatrixXf root;    ///< R: slopes × directions
    Eigen::MatrixXf dual;    ///< The pseudo-inverse of R, which turns a score into the directions.
    Eigen::ArrayXd between;  ///< Each direction's own Λ.
    Eigen::MatrixXf parts;   ///< For each band, a column with its part of R Rᵀ, packed.
    /// For each band, a column with the diagonal of that part, and then of the same for Ḡ⁻¹R.
    Eigen::MatrixXf squares;

    [[nodiscard]] std::size_t rank() const { return static_cast<std::size_t>(root.cols()); }
    /// R · diag(values) · Rᵀ
    [[nodiscard]] Eigen::MatrixXd with_diagonal(const Eigen::VectorXd& values) const;
    /// The same, from a value for each band.
    [[nodiscard]] Eigen::MatrixXd with_bands(const Eigen::VectorXd& values) const;
};

struct PatientBases {
    /// `between` is B. The bands are cut to suit a gene whose aλ is `information`.
    PatientBases(const IndexTerms& terms, const Eigen::MatrixXd& between, double information,
                 std::size_t most_bands);

    std::vector<PatientBasis> patients;
    std::size_t n_slopes = 0;
    std::size_t n_directions = 0;  ///< Of all patients.
    std::size_t n_bands = 0;       ///< Likewise.
};

}  // namespace spide
