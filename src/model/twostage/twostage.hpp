#pragma once

#include "spide/data/cohort.hpp"
#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// spiDE's two-stage estimator. Stage 1 regresses depth-normalised log expression on the niche densities
/// within each sample and index type. Stage 2 compares the slopes between the conditions by a weighted,
/// moderated t test, with one DerSimonian–Laird variance between samples for all genes.
/// A pair needs three samples with `min_cells` index cells, from both conditions. Nothing is random.
[[nodiscard]] Fit fit_twostage(const Cohort& cohort, const FitOptions& options, Seed seed);

}  // namespace spide
