#pragma once

#include <Eigen/Core>
#include <vector>

#include "model/sums/index_counts.hpp"
#include "numerics/lane_matrices.hpp"
#include "numerics/symmetric.hpp"

namespace spide {

[[nodiscard]] inline SharedMatrix shared(const Eigen::MatrixXf& matrix) {
    const auto n_rows = static_cast<std::size_t>(matrix.rows());
    return {matrix.data(), n_rows, static_cast<std::size_t>(matrix.cols()), 1, n_rows};
}

/// How the densities vary among one patient's cells. A gene's information on its slopes is a multiple of G.
struct PatientSpread {
    Eigen::MatrixXd spread;  ///< G = Σ s z zᵀ
    /// G = root · rootᵀ, with a column for each direction in which the densities vary at all.
    Eigen::MatrixXd root;
    Eigen::MatrixXd dual;        ///< Its pseudo-inverse, transposed.
    Eigen::ArrayXd squares;      ///< Σ s x² for each direction x, and last Σ s.
    Eigen::ArrayX<bool> varies;  ///< Whether each z does.
};

struct SectionSpread {
    double share = 0;        ///< Of its patient's information, if all its sections have the same rate.
    Eigen::ArrayXf squares;  ///< Σ s² x² for each direction x, and last Σ s².
};

/// The covariates of one index type's cells at one bandwidth. No gene has a part in them.
///
/// A row's z is its log densities less their mean in its section, weighted by the size factors. Its
/// *directions* x are z, along which scores are taken, and then Ḡ⁻¹z, along which it moves the estimates.
struct IndexTerms {
    /// `index` must outlive the terms. A cell takes its donor's densities, where the cohort has donors.
    IndexTerms(const Cohort& cohort, const IndexCounts& index, const LogDensities& densities);

    [[nodiscard]] std::size_t n_directions() const { return 2 * n_slopes; }
    [[nodiscard]] const float* of_row(std::size_t row) const {
        return directions.data() + row * n_directions();
    }

    /// Ḡ⁻¹, in units that keep both halves of a direction alike in size.
    [[nodiscard]] Eigen::MatrixXf to_estimates() const {
        return (pooled_inverse * pooled.values.mean()).cast<float>();
    }

    const IndexCounts* counts;
    std::size_t n_slopes;
    Eigen::MatrixXf directions;  ///< A column for each row.
    std::vector<PatientSpread> patients;
    std::vector<SectionSpread> sections;

    Spectrum pooled;                    ///< Of Ḡ, the sum of the patients' G.
    Eigen::MatrixXd pooled_inverse;     ///< With a small ridge.
    std::vector<float> patient_shares;  ///< Of Ḡ.
};

/// Densities count as constant in a direction in which their variance is below this.
inline constexpr double least_density_variance = 1e-6;

}  // namespace spide
