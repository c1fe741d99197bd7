#pragma once

#include <span>

#include "model/patients/index_model.hpp"

namespace spide {

/// One patient's slope on one niche in `slopes`, for a tile of genes.
struct ScoringStep {
    Doubles step;  ///< From the slope that all patients share.
    /// The model's. It is 0 if the niche does not vary in the patient, or if those that do are collinear.
    Doubles variance;
    Doubles
        sandwich;  ///< The sum of the squared steps that the patient's squares contribute, less their mean.
};

/// Fills one step for each of the first so many covariates. The patient is one population of `sums`, and
/// `square_scores` holds Σ e x for one of its squares after another.
void scoring_steps(const PopulationSums& sums, std::size_t patient, std::span<const Doubles> square_scores,
                   std::span<ScoringStep> steps);

}  // namespace spide
