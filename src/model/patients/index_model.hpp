#pragma once

#include <span>
#include <vector>

#include "model/glm/newton.hpp"
#include "model/patients/patient_labels.hpp"

namespace spide {

/// A tile's sums over one population after another, at a fit. w = μ/(1 + ψμ), e = (y − μ)/(1 + ψμ), and x is
/// a row's terms. The matrices are packed.
struct PopulationSums {
    std::size_t n_terms = 0;
    std::vector<Doubles> scores;    ///< Σ e x
    std::vector<Doubles> weighted;  ///< Σ w x xᵀ
};

/// Each gene's own negative-binomial regression in the cells of one type: an intercept for every patient, so
/// that composition cannot leak into a slope, and one slope for each covariate. It does not see the
/// conditions. The columns of model() are its populations's intercepts, then the slopes.
class IndexModel {
public:
    /// The cohort and the covariates must outlive the model.
    IndexModel(const Cohort& cohort, const NicheDensities& covariates, std::span<const std::uint32_t> cells);

    [[nodiscard]] const CountModel& model() const { return model_; }
    [[nodiscard]] const std::vector<Patient>& patients() const { return patients_; }

    /// No slopes, and moment estimates of the rest.
    [[nodiscard]] TileFit start(std::size_t tile) const;

    /// Maximises over the coefficients and ψ of the given genes, from `fit`. Returns those that failed.
    [[nodiscard]] LaneSet converge(std::size_t tile, LaneSet genes, TileFit& fit) const;

    [[nodiscard]] PopulationSums sums(std::size_t tile, const TileFit& fit) const;

private:
    CountModel model_;
    std::vector<Patient> patients_;
    std::vector<double> penalties_;
};

}  // namespace spide
