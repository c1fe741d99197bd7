#include "model/ebslopes/patient_bases.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "spide/numerics/parallel.hpp"

namespace spide {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::MatrixXf;

auto directions_of(const PatientBasis::Band& band) {
    return Eigen::seqN(band.begin, band.end - band.begin);
}

/// Joins neighbours by Ward's rule, on the log of the variance that they give. `between` must descend.
std::vector<PatientBasis::Band> cut_bands(const Eigen::ArrayXd& between, double information,
                                          std::size_t most) {
    std::vector<PatientBasis::Band> bands;
    std::vector<double> logs;
    for (const double value : between) {
        bands.push_back({bands.size(), bands.size() + 1});
        logs.push_back(std::log1p(information * value));
    }
    while (bands.size() > most) {
        const auto loss = [&](std::size_t i) {
            return std::pow(logs[i] - logs[i + 1], 2) / (1 / bands[i].size() + 1 / bands[i + 1].size());
        };
        std::size_t best = 0;
        for (std::size_t i = 1; i + 1 < bands.size(); ++i) best = loss(i) < loss(best) ? i : best;
        logs[best] += (logs[best + 1] - logs[best]) * bands[best + 1].size() /
                      (bands[best].size() + bands[best + 1].size());
        bands[best].end = bands[best + 1].end;
        bands.erase(bands.begin() + static_cast<std::ptrdiff_t>(best + 1));
        logs.erase(logs.begin() + static_cast<std::ptrdiff_t>(best + 1));
    }
    for (PatientBasis::Band& band : bands)
        band.between = static_cast<float>(between(directions_of(band)).mean());
    return bands;
}

void add_up_bands(const MatrixXf& to_estimates, PatientBasis& basis) {
    const Index n = basis.root.rows();
    const MatrixXf estimates = to_estimates * basis.root;
    basis.parts.setZero(n * (n + 1) / 2, std::ssize(basis.bands));
    basis.squares.setZero(2 * n, std::ssize(basis.bands));
    for (Index b = 0; const PatientBasis::Band& band : basis.bands) {
        for (auto j = static_cast<Index>(band.begin); j < static_cast<Index>(band.end); ++j) {
            for (Index a = 0, first = 0; a < n; first += ++a)
                basis.parts.col(b).segment(first, a + 1) += basis.root(a, j) * basis.root.col(j).head(a + 1);
            basis.squares.col(b).head(n) += basis.root.col(j).cwiseAbs2();
            basis.squares.col(b).tail(n) += estimates.col(j).cwiseAbs2();
        }
        ++b;
    }
}

}  // namespace

MatrixXd PatientBasis::with_diagonal(const Eigen::VectorXd& values) const {
    const MatrixXd wide = root.cast<double>();
    return MatrixXd(wide * values.asDiagonal()) * wide.transpose();
}

MatrixXd PatientBasis::with_bands(const Eigen::VectorXd& values) const {
    Eigen::VectorXd entries = Eigen::VectorXd::Zero(parts.rows());
    for (Index b = 0; b < parts.cols(); ++b) entries += values[b] * parts.col(b).cast<double>();
    return unpack({entries.data(), entries.data() + entries.size()}, static_cast<std::size_t>(root.rows()));
}

PatientBases::PatientBases(const IndexTerms& terms, const MatrixXd& between, double information,
                           std::size_t most_bands)
    : patients(terms.patients.size()), n_slopes(terms.n_slopes) {
    const bool patients_vary = !between.isZero(0);
    const MatrixXf to_estimates = terms.to_estimates();
    parallel_for(patients.size(), [&](std::size_t i) {
        const PatientSpread& spread = terms.patients[i];
        PatientBasis& basis = patients[i];
        basis.root = spread.root.cast<float>();
        basis.dual = spread.dual.transpose().cast<float>();
        basis.between.setZero(spread.root.cols());
        if (patients_vary && basis.rank() > 0) {
            const Spectrum spectrum = spectrum_of(congruent(between, spread.root));
            const MatrixXf rotation = spectrum.vectors.cast<float>();
            basis.root *= rotation;
            basis.dual = rotation.transpose() * basis.dual;
            basis.between = spectrum.values.max(0);
        }
        basis.bands = cut_bands(basis.between, information, most_bands);
        add_up_bands(to_estimates, basis);
    });
    for (PatientBasis& basis : patients) {
        basis.first = std::exchange(n_directions, n_directions + basis.rank());
        basis.first_band = std::exchange(n_bands, n_bands + basis.bands.size());
    }
}

}  // namespace spide
