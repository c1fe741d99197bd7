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

Spectrum leading_spectrum(const SymmetricProduct& times, VectorXd start, std::size_t max_steps,
                          const std::function<Index(const Eigen::ArrayXd&)>& n_wanted) {
    // Enough for an eigenvalue a tenth above all others to show.
    constexpr Index least_steps = 16;
    constexpr Index steps_between_looks = 8;
    constexpr double tolerance = 1e-4;
    const Index most = std::min(start.size(), static_cast<Index>(max_steps));
    MatrixXd basis(start.size(), most);
    MatrixXd projected = MatrixXd::Zero(most, most);
    VectorXd& next = start;
    for (Index size = 0;; ++size) {
        const double length = next.norm();
        // Once is not enough to keep the basis orthogonal.
        for (int pass = 0; pass < 2 && size > 0; ++pass) {
            const VectorXd overlap = basis.leftCols(size).transpose() * next;
            next -= basis.leftCols(size) * overlap;
            projected.row(size - 1).head(size) += overlap;
        }
        const bool is_last = size == most || !(next.norm() > 1e-6 * length);
        if (is_last || (size >= least_steps && size % steps_between_looks == 0)) {
            const Spectrum small = spectrum_of(projected.topLeftCorner(size, size));
            const Index n = is_last ? 0 : n_wanted(small.values);
            const auto errors = [&] {
                return next.norm() * small.vectors.row(size - 1).head(n).transpose().array().abs();
            };
            if (is_last ||
                (size >= least_steps + 2 * n && (errors() <= tolerance * small.values.head(n)).all()))
                return {small.values, basis.leftCols(size) * small.vectors};
        }
        basis.col(size) = next.normalized();
        next = times(basis.col(size));
    }
}

}  // namespace spide
