#include "numerics/symmetric.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "numerics/packed.hpp"

namespace spide {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd unpack(std::span<const double> entries, std::size_t n) {
    return MatrixXd::NullaryExpr(static_cast<Index>(n), static_cast<Index>(n), [&](Index a, Index b) {
        return entries[packed(static_cast<std::size_t>(a), static_cast<std::size_t>(b))];
    });
}

std::vector<double> pack(const MatrixXd& matrix) {
    std::vector<double> entries;
    for (Index a = 0; a < matrix.rows(); ++a) {
        for (Index b = 0; b <= a; ++b) entries.push_back(matrix(a, b));
    }
    return entries;
}

MatrixXd congruent(const MatrixXd& matrix, const MatrixXd& basis) {
    return basis.transpose() * MatrixXd(matrix * basis);
}

MatrixXd solve_symmetric(const MatrixXd& matrix, const MatrixXd& right) {
    return matrix.ldlt().solve(right);
}

MatrixXd whitening_basis(const MatrixXd& matrix) {
    return matrix.llt().matrixU().solve(MatrixXd::Identity(matrix.rows(), matrix.rows()));
}

MatrixXd Spectrum::with_values(const Eigen::ArrayXd& others) const {
    return MatrixXd(vectors * others.matrix().asDiagonal()) * vectors.transpose();
}

Spectrum spectrum_of(const MatrixXd& matrix) {
    if (matrix.size() == 0) return {};
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(matrix);
    return {solver.eigenvalues().reverse(), solver.eigenvectors().rowwise().reverse()};
}

Spectrum leading_spectrum(const MatrixXd& matrix, std::size_t n_steps) {
    MatrixXd basis(matrix.rows(), std::min(matrix.rows(), static_cast<Index>(n_steps)));
    VectorXd next = matrix * VectorXd(matrix.diagonal());
    Index size = 0;
    for (; size < basis.cols(); ++size) {
        const double length = next.norm();
        // Once is not enough to keep the basis orthogonal.
        for (int pass = 0; pass < 2; ++pass)
            next -= basis.leftCols(size) * VectorXd(basis.leftCols(size).transpose() * next);
        if (!(next.norm() > 1e-9 * length)) break;
        basis.col(size) = next.normalized();
        next = matrix * basis.col(size);
    }
    basis.conservativeResize(Eigen::NoChange, size);
    const Spectrum projected = spectrum_of(congruent(matrix, basis));
    return {projected.values, basis * projected.vectors};
}

}  // namespace spide
