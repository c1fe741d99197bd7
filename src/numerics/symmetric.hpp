#pragma once

#include <Eigen/Core>
#include <functional>
#include <span>
#include <vector>

// Symmetric matrices. Eigen's solvers take long to compile, so they are instantiated here alone.

namespace spide {

[[nodiscard]] Eigen::MatrixXd unpack(std::span<const double> entries, std::size_t n);
[[nodiscard]] std::vector<double> pack(const Eigen::MatrixXd& matrix);

/// basisᵀ · matrix · basis
[[nodiscard]] Eigen::MatrixXd congruent(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& basis);

/// matrix⁻¹ · right, for a positive semidefinite matrix. An unknown whose row is 0 is 0.
[[nodiscard]] Eigen::MatrixXd solve_symmetric(const Eigen::MatrixXd& matrix, const Eigen::MatrixXd& right);

/// A basis in which a positive definite matrix is the identity: the transposed inverse of its Cholesky
/// factor.
[[nodiscard]] Eigen::MatrixXd whitening_basis(const Eigen::MatrixXd& matrix);

struct Spectrum {
    Eigen::ArrayXd values;    ///< The eigenvalues, from the largest down.
    Eigen::MatrixXd vectors;  ///< Their eigenvectors, one in each column.

    /// The matrix with these vectors and other values.
    [[nodiscard]] Eigen::MatrixXd with_values(const Eigen::ArrayXd& others) const;
};

[[nodiscard]] Spectrum spectrum_of(const Eigen::MatrixXd& matrix);

/// A positive semidefinite matrix, known by its products with vectors.
using SymmetricProduct = std::function<Eigen::VectorXd(const Eigen::VectorXd&)>;

/// The top of such a matrix's spectrum, by Lanczos's method from `start`. It ends when the first
/// `n_wanted(values)` vectors have converged, or after `max_steps`. The other values may be too low.
[[nodiscard]] Spectrum leading_spectrum(const SymmetricProduct& times, Eigen::VectorXd start,
                                        std::size_t max_steps,
                                        const std::function<Eigen::Index(const Eigen::ArrayXd&)>& n_wanted);

}  // namespace spide
