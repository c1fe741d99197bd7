#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "model/ebslopes/patient_slopes.hpp"
#include "model/ebslopes/variance_multipliers.hpp"
#include "model/patients/patient_labels.hpp"

// Symmetric matrices are packed throughout.

namespace spide {

/// The covariance B of true slopes between patients: each gene's multiple of a shared matrix.
struct Between {
    std::span<const double> shared;
    Doubles multiplier = Doubles::all(1);

    [[nodiscard]] bool is_zero() const {
        return std::ranges::all_of(shared, [](double entry) { return entry == 0; });
    }
};

/// The weighted regression of patients' slopes on their stratum and their condition, for a tile of genes. A
/// patient's weight W is the inverse of B plus its model variance, and r is its residual.
struct ConditionContrast {
    std::vector<Doubles> difference;  ///< Responders less the others.
    std::vector<Doubles> variance;
    std::vector<Doubles> precision;
    Doubles scale{};  ///< Σ rᵀWr over its expectation.
    Doubles df{};     ///< Of the scale. At least 1.
};

/// What the residuals say of B.
struct ContrastResiduals {
    std::vector<Doubles> excess;  ///< Σ (Wr)(Wr)ᵀ less its expectation: 0 on average at the true B.
    /// The symmetric part S of Σ Var(Wr) W. A change Δ in B moves the excess by about −S½ Δ S½.
    std::vector<Doubles> sensitivity;
    Scatter scatter;  ///< Σ (Wr)ᵀ B (Wr)
};

/// Some stratum must hold both conditions. `residuals` may be null. It reuses the memory of the results.
void contrast_conditions(const PatientSlopes& slopes, std::span<const PatientLabel> labels,
                         const Between& between, ConditionContrast& contrast, ContrastResiduals* residuals);

/// The scatter of the difference around `usual`, as if it were the residual of one more patient, whose weight
/// is `share` times the contrast's precision.
[[nodiscard]] Scatter difference_scatter(const ConditionContrast& contrast, std::span<const double> usual,
                                         const Between& between, double share);

}  // namespace spide
