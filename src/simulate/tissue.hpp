#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulate/sample_traits.hpp"
#include "spide/data/cohort.hpp"
#include "spide/niche/density.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/cohort_parameters.hpp"

namespace spide {

/// A, whose genes respond, and B, whose density they respond to.
inline constexpr TypePair planted_pair{.index = 0, .niche = 1};

struct SimulatedCell {
    Cell cell;
    double potential = 0;    ///< ρ: how much its place favours type B, from 0 to 1.
    double log_library = 0;  ///< ℓ, with the depth that is tied to the niche.
    double zeta = 0;         ///< ζ, or 0 if no effect follows it.
};

/// Where a sample's cells of one type lie among all of its cells.
struct TypeRun {
    std::uint32_t type = 0;
    std::size_t first = 0;
    std::size_t size = 0;
};

struct SimulatedSample {
    SampleTraits traits;
    double offset = 0;  ///< The share of the field, along x, that its A cells leave empty.
    std::vector<SimulatedCell> cells = {};  ///< Sorted by type, so that a fit reads their counts in order.
    std::vector<TypeRun> populations = {};  ///< Those that have cells.
};

[[nodiscard]] std::vector<SimulatedSample> simulate_tissue(const CohortParameters& parameters, Seed seed);

/// log(1 + density) at the cells of all the samples, in their order.
[[nodiscard]] NicheDensities log_densities(const CohortParameters& parameters,
                                           std::span<const SimulatedSample> samples, double sigma);

}  // namespace spide
