#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "spide/linear/design.hpp"

namespace spide::linear {

/// A linear function c of the fixed effects. With γ the subjects' variance over the residual one, and λ and t
/// as in Projection and RemlProfile:
///
///     estimate      = weights · y − Σ_k coupling_k · t_k · γ / (1 + γ λ_k)
///     variance / σ² = fixed_variance + γ · subject_variance + Σ_k coupling_k² / λ_k · γ / (1 + γ λ_k)
struct Functional {
    std::vector<double> weights;  ///< Each unit's weight in the least-squares estimate.
    std::vector<double> coupling;
    double fixed_variance = 0;
    double subject_variance = 0;
};

/// The design on some of its units, in a basis in which REML is a sum of scalars for every γ. So it is
/// factored once for all the features that have values in those units, and nothing is factored for a feature.
/// X holds the fixed effects and Z the subjects' indicators, each row times the root of its copies.
struct Projection {
    std::size_t n_units = 0;
    std::size_t rank = 0;       ///< The rank of X.
    bool has_subjects = false;  ///< Whether subjects are modelled, and some subject has two units.
    double log_det = 0;         ///< The log of the determinant of XᵀX.
    /// Orthonormal columns of n_units values: `rank` that span X, then one for each λ, that span the rest of
    /// Z.
    std::vector<double> basis{};
    std::vector<double> lambda{};  ///< The positive eigenvalues of Zᵀ(I − X X⁺)Z.
    /// Empty where the units do not determine them.
    std::vector<std::optional<Functional>> contrasts{};
    std::vector<std::optional<Functional>> cell_means{};

    /// Whether units are left to estimate the residual variance from.
    [[nodiscard]] bool has_residuals() const { return n_units > rank + lambda.size(); }
    [[nodiscard]] bool can_be_fitted() const { return has_residuals() && has_subjects != lambda.empty(); }
};

[[nodiscard]] Projection project(const Design& design, std::span<const std::size_t> units,
                                 bool ignore_subjects = false, std::size_t n_copies = 1);

}  // namespace spide::linear
