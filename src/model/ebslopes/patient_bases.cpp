#include "model/ebslopes/patient_bases.hpp"

#include "numerics/blocks.hpp"

namespace spide {

using Eigen::Index;
using Eigen::MatrixXd;

MatrixXd PatientBasis::with_diagonal(const Eigen::VectorXd& values) const {
    return MatrixXd(root * values.asDiagonal()) * root.transpose();
}

PatientBases::PatientBases(const IndexTerms& terms, const MatrixXd& between)
    : patients(terms.patients.size()), n_slopes(terms.n_slopes) {
    const auto n = static_cast<Index>(n_slopes);
    const bool patients_vary = !between.isZero(0);
    const Eigen::MatrixXf to_estimates = (terms.pooled_inverse * terms.pooled.values.mean()).cast<float>();
    parallel_for(patients.size(), [&](std::size_t i) {
        const PatientSpread& spread = terms.patients[i];
        PatientBasis& basis = patients[i];
        const Index rank = spread.root.cols();
        if (patients_vary && rank > 0) {
            const Spectrum spectrum = spectrum_of(congruent(between, spread.root));
            basis.root = spread.root * spectrum.vectors;
            basis.between = spectrum.values.max(0).cast<float>();
            basis.dual = spectrum.vectors.transpose().cast<float>() * spread.dual.transpose().cast<float>();
        } else {
            basis.root = spread.root;
            basis.between.setZero(rank);
            basis.dual = spread.dual.transpose().cast<float>();
        }
        basis.padded.setZero(static_cast<Index>(blocks_for(n_slopes, square_padding) * square_padding), rank);
        basis.padded.topRows(n) = basis.root.cast<float>();
        basis.squares.resize(2 * n, rank);
        basis.squares << basis.padded.topRows(n), to_estimates * basis.padded.topRows(n);
        basis.squares = basis.squares.cwiseAbs2();
    });
    for (PatientBasis& basis : patients) {
        basis.first = n_directions;
        n_directions += basis.rank();
    }
}

}  // namespace spide
