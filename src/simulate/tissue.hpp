#pragma once

#include <cstdint>
#include <vector>

#include "spide/data/cohort.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

/// A, whose genes respond, and B, whose density they respond to.
inline constexpr TypePair planted_pair{.index = 0, .niche = 1};

struct SimulatedCell {
    Cell cell;
    double potential = 0;    ///< ρ
    double log_library = 0;  ///< ℓ, with the depth that is tied to the niche.
    double zeta = 0;         ///< ζ, or 0 if no effect follows it.
};

struct SimulatedSample {
    bool responder = false;
    double offset = 0;                 ///< o
    std::vector<SimulatedCell> cells;  ///< Sorted by type, so that a fit reads their counts in order.
};

[[nodiscard]] std::vector<SimulatedSample> simulate_tissue(const CohortParameters& parameters, Seed seed);

}  // namespace spide
