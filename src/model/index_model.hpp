#pragma once

#include <span>
#include <vector>

#include "model/gene_fit.hpp"
#include "spide/numerics/lane_matrix.hpp"

namespace spide {

/// The cells of one type, in the samples that have at least `min_cells` of them among `candidates`.
[[nodiscard]] std::vector<std::uint32_t> index_cells(const Cohort& cohort,
                                                     std::span<const std::uint32_t> candidates,
                                                     std::uint32_t type, std::size_t min_cells);

/// One patient's sums at a fit, with w = μ/(1 + ψμ), e = (y − μ)/(1 + ψμ), and z̃ the covariates less their
/// w-weighted mean in that patient.
struct PatientMoments {
    Doubles weight{};         ///< Σ w
    Doubles squared_error{};  ///< Σ e²
    LaneMatrix centre;        ///< Σ w z / Σ w
    LaneMatrix score;         ///< Σ e z̃
    LaneMatrix information;   ///< Σ w z̃ z̃ᵀ
    LaneMatrix spread;        ///< Σ e² z̃ z̃ᵀ
};

/// Each gene's own negative-binomial regression in the cells of one type: an intercept for every patient, so
/// that composition cannot leak into a slope, and one slope for each covariate. It does not see the
/// conditions. The strata of model() are the patients. Its columns are their intercepts, then the slopes.
class IndexModel {
public:
    /// `offsets` has a log size factor for each of the cohort's cells, or is empty. `slope_penalty` is the
    /// ridge on the slopes. The cohort, the covariates and the offsets must outlive the model.
    IndexModel(const Cohort& cohort, const NicheDensities& covariates, std::span<const std::uint32_t> cells,
               std::span<const float> offsets, double slope_penalty);

    [[nodiscard]] const CountModel& model() const { return model_; }

    struct Result {
        TileFit fit;
        LaneSet failed;
    };

    /// Maximises over the coefficients and over ψ, between 10⁻³ and 10³, for the given genes.
    [[nodiscard]] Result fit(std::size_t tile, LaneSet genes) const;

    /// One for each patient.
    [[nodiscard]] std::vector<PatientMoments> moments(std::size_t tile, const TileFit& fit) const;

private:
    [[nodiscard]] TileFit start(std::size_t tile) const;

    CountModel model_;
    std::vector<double> penalties_;
    std::vector<double> exposures_;  ///< Each patient's sum of size factors.
};

}  // namespace spide
