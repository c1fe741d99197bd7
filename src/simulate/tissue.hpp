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
    double log_library = 0;  ///< ℓ
};

/// The cells of one sample, sorted by type so that a fit reads their counts in order.
[[nodiscard]] std::vector<SimulatedCell> simulate_tissue(const CohortParameters& parameters, Seed seed,
                                                         std::uint32_t sample);

}  // namespace spide
