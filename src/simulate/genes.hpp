#pragma once

#include <vector>

#include "spide/data/truth.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

struct SimulatedGene {
    GeneTruth truth;
    double off_type_mean = 0;  ///< A marker's mean outside its own type; any other gene's mean.
    /// Whether the filter spares it. A gene in a planted place is spared at any `beta`, 0 included.
    bool spared = false;
};

/// Each type's markers, then the housekeeping genes, then the background.
[[nodiscard]] std::vector<SimulatedGene> simulate_genes(const CohortParameters& parameters, Seed seed);

}  // namespace spide
