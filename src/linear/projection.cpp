#include "linear/projection.hpp"

#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <cmath>
#include <map>

namespace spide::linear {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Columns have length 1 and Z holds zeros and ones, so rounding stays far below this and a true value above.
constexpr double negligible = 1e-9;

MatrixXd fixed_effects(const Design& design, std::span<const std::size_t> units) {
    const auto n_cells = std::ssize(design.cells);
    MatrixXd x = MatrixXd::Zero(std::ssize(units), n_cells + std::ssize(design.units.front().covariates));
    for (Index row = 0; row < x.rows(); ++row) {
        const Unit& unit = design.units[units.begin()[row]];
        x(row, static_cast<Index>(unit.cell)) = 1;
        for (Index j = n_cells; j < x.cols(); ++j) x(row, j) = unit.covariates.begin()[j - n_cells];
    }
    return x;
}

MatrixXd subject_indicators(const Design& design, std::span<const std::size_t> units) {
    std::map<std::size_t, Index> columns;
    for (const std::size_t unit : units) columns.try_emplace(design.units[unit].subject, std::ssize(columns));
    MatrixXd z = MatrixXd::Zero(std::ssize(units), std::ssize(columns));
    for (Index row = 0; row < z.rows(); ++row)
        z(row, columns.at(design.units[units.begin()[row]].subject)) = 1;
    return z;
}

std::vector<double> entries_of(const MatrixXd& matrix) {
    return {matrix.data(), matrix.data() + matrix.size()};
}

class Projector {
public:
    Projector(const Design& design, std::span<const std::size_t> units, bool ignore_subjects)
        : x_(fixed_effects(design, units)),
          lengths_(x_.colwise().norm()),
          z_(subject_indicators(design, units)),
          directions_(z_.cols(), 0) {
        for (Index j = 0; j < x_.cols(); ++j) {
            if (lengths_(j) == 0) lengths_(j) = 1;
            x_.col(j) /= lengths_(j);
        }
        qr_.setThreshold(negligible);
        qr_.compute(x_);
        rank_ = qr_.rank();
        basis_ = MatrixXd::Identity(x_.rows(), rank_);
        basis_.applyOnTheLeft(qr_.householderQ());
        has_subjects_ = !ignore_subjects && z_.cols() < z_.rows();
        if (has_subjects_) add_subjects();
    }

    [[nodiscard]] Projection projection(const Design& design, double n_copies) const {
        Projection result{.n_units = static_cast<std::size_t>(x_.rows()),
                          .rank = static_cast<std::size_t>(rank_),
                          .has_subjects = has_subjects_,
                          .basis = entries_of(basis_),
                          .lambda = entries_of(lambda_ * n_copies)};
        for (Index j = 0; j < rank_; ++j) {
            const double pivot = qr_.matrixQR()(j, j) * lengths_(qr_.colsPermutation().indices()(j));
            result.log_det += std::log(n_copies * pivot * pivot);
        }
        for (const Contrast& contrast : design.contrasts)
            result.contrasts.push_back(functional(contrast.weights, n_copies));
        for (std::size_t cell = 0; cell < design.cells.size(); ++cell) {
            std::vector<double> weights(cell + 1);
            weights[cell] = 1;
            result.cell_means.push_back(functional(weights, n_copies));
        }
        return result;
    }

private:
    void add_subjects() {
        const MatrixXd overlap = basis_.transpose() * z_;
        const MatrixXd rest = z_ - basis_ * overlap;
        const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(MatrixXd(rest.transpose() * rest));
        const Index n_positive = (solver.eigenvalues().array() > negligible).count();
        lambda_ = solver.eigenvalues().tail(n_positive);
        directions_ = solver.eigenvectors().rightCols(n_positive);
        basis_.conservativeResize(Eigen::NoChange, rank_ + n_positive);
        basis_.rightCols(n_positive) = rest * directions_;
        for (Index k = 0; k < n_positive; ++k) basis_.col(rank_ + k) /= std::sqrt(lambda_(k));
    }

    [[nodiscard]] std::optional<Functional> functional(std::span<const double> of_cells,
                                                       double n_copies) const {
        VectorXd c = VectorXd::Zero(x_.cols());
        for (Index j = 0; j < std::ssize(of_cells); ++j) c(j) = of_cells.begin()[j] / lengths_(j);
        VectorXd solution(rank_);
        for (Index j = 0; j < rank_; ++j) {
            const double known = qr_.matrixQR().col(j).head(j).dot(solution.head(j));
            solution(j) = (c(qr_.colsPermutation().indices()(j)) - known) / qr_.matrixQR()(j, j);
        }
        const VectorXd weights = basis_.leftCols(rank_) * solution;
        if ((x_.transpose() * weights - c).norm() > std::sqrt(negligible) * c.norm()) return std::nullopt;

        const VectorXd of_subjects = z_.transpose() * weights;
        const VectorXd along = directions_.transpose() * of_subjects;
        return Functional{entries_of(weights / std::sqrt(n_copies)),
                          entries_of(along.cwiseProduct((lambda_ * n_copies).cwiseSqrt())),
                          weights.squaredNorm() / n_copies,
                          (of_subjects - directions_ * along).squaredNorm()};
    }

    MatrixXd x_;  ///< Each column over its length.
    VectorXd lengths_;
    MatrixXd z_;
    Eigen::ColPivHouseholderQR<MatrixXd> qr_;
    Index rank_ = 0;
    bool has_subjects_ = false;
    MatrixXd basis_;
    VectorXd lambda_;
    MatrixXd directions_;  ///< The eigenvectors of lambda_.
};

}  // namespace

Projection project(const Design& design, std::span<const std::size_t> units, bool ignore_subjects,
                   std::size_t n_copies) {
    if (units.empty()) return {};
    return Projector(design, units, ignore_subjects).projection(design, static_cast<double>(n_copies));
}

}  // namespace spide::linear
