#pragma once

#include "spide/data/cohort.hpp"
#include "spide/data/truth.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

/// Part of every job's hash. Raise it when the same parameters and seed give other data.
inline constexpr int cohort_simulator_version = 1;

struct SimulatedCohort {
    Cohort cohort;
    Truth truth;
};

/// Draws one data set. Types are named A, B, C, ...; `beta` is planted in index A with niche B.
/// The result depends on the arguments alone, not on the number of threads.
[[nodiscard]] SimulatedCohort simulate_cohort(const CohortParameters& parameters, Seed seed);

}  // namespace spide
