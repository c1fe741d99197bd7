#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/patient_design.hpp"
#include "model/ebslopes/patient_slopes.hpp"
#include "model/ebslopes/variance_multipliers.hpp"

// The weighted regression of patients' slopes on a design, for a tile of genes. Symmetric matrices are
// packed, and every result reuses its memory.

namespace spide {

/// The covariance B of true slopes between patients: each gene's multiple of a shared matrix.
struct Between {
    std::span<const double> shared;
    Doubles multiplier = Doubles::all(1);
};

/// One patient after another. V is the variance of a patient's slopes b, with B.
struct WeightedPatients {
    std::size_t n_slopes = 0;
    std::vector<Doubles> weights;    ///< W, the inverse of B plus the model's variance.
    std::vector<Doubles> scores;     ///< W b
    std::vector<Doubles> variances;  ///< Q = W V W, that of the score.
    Doubles expected_squares{};      ///< Σ tr W V, without the directions that only a ridge determines.

    [[nodiscard]] std::span<const Doubles> weight(std::size_t patient) const {
        return std::span{weights}.subspan(patient * packed_size(n_slopes), packed_size(n_slopes));
    }
    [[nodiscard]] std::span<const Doubles> score(std::size_t patient) const {
        return std::span{scores}.subspan(patient * n_slopes, n_slopes);
    }
    [[nodiscard]] std::span<const Doubles> variance(std::size_t patient) const {
        return std::span{variances}.subspan(patient * packed_size(n_slopes), packed_size(n_slopes));
    }
};

void weigh_patients(const PatientSlopes& slopes, const Between& between, WeightedPatients& patients);

struct Coefficients {
    std::vector<Doubles> estimates;         ///< Columns × slopes, column after column.
    std::vector<Doubles> model_covariance;  ///< Of the last column's, if each W were the inverse of V.
    std::vector<Doubles> covariance;        ///< Of the last column's.
};

/// On the design's means and on `columns`, which has a row for each patient.
void regress(const WeightedPatients& patients, const PatientDesign& design, const Eigen::MatrixXd& columns,
             Coefficients& coefficients);

/// What is left of the slopes once the design is fitted: r.
struct Residuals {
    std::vector<Doubles> scores;           ///< e = W r, patient after patient.
    std::vector<Doubles> inverse_weights;  ///< (Σ W)⁻¹ of each stratum.
    std::vector<Doubles> total_variances;  ///< Σ Q of each stratum.
    Doubles scale{};                       ///< Σ rᵀW r over its expectation.
};

void find_residuals(const PatientSlopes& slopes, const WeightedPatients& patients,
                    const PatientDesign& design, Residuals& residuals);

/// What the residuals say of B.
struct BetweenMoments {
    std::vector<Doubles> excess;  ///< Σ e eᵀ less its expectation: 0 on average at the true B.
    /// The symmetric part S of Σ Var(e) W. A change Δ in B moves the excess by about −S½ Δ S½.
    std::vector<Doubles> sensitivity;
    Scatter scatter;  ///< Σ eᵀ B e
};

void find_moments(const WeightedPatients& patients, const Residuals& residuals, const PatientDesign& design,
                  const Between& between, BetweenMoments& moments);

}  // namespace spide
