#pragma once

#include <span>
#include <vector>

#include "simulate/effects.hpp"
#include "spide/data/truth.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

struct SimulatedGene {
    GeneTruth truth;
    double off_type_mean = 0;  ///< A marker's mean outside its own type; any other gene's mean.
    /// Whether the filter spares it. A gene in a planted place is spared at any `beta`, 0 included.
    bool spared = false;
    double slope_sd = 0;  ///< Between samples, of its own slopes on the densities.
};

/// Each type's markers, then the housekeeping genes, then the background.
[[nodiscard]] std::vector<SimulatedGene> simulate_genes(const CohortParameters& parameters, Seed seed);

/// CohortParameters::effects, less the responsive genes if a module stands in for them.
[[nodiscard]] EffectParameters effects_outside_module(const CohortParameters& parameters);

/// The pairs of types that CohortParameters::effects go to. Throws InputError.
[[nodiscard]] EffectPairs effect_pairs(const CohortParameters& parameters);

/// Those of CohortParameters::effects, for each unit of a sample's score.
[[nodiscard]] std::vector<TrueEffect> draw_effects(const CohortParameters& parameters, Seed seed,
                                                   std::span<const SimulatedGene> genes);

}  // namespace spide
