#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

enum class GeneCategory : std::uint8_t { marker, housekeeping, background };

enum class GeneEffect : std::uint8_t {
    none,
    planted,  ///< Responds to the condition in the index type, more so where the niche type is dense.
    flat,     ///< Responds to the condition in the index type, whatever the neighbours.
};

struct GeneTruth {
    GeneCategory category = GeneCategory::background;
    GeneEffect effect = GeneEffect::none;
    std::optional<std::uint32_t> marker_of;  ///< The type that a marker marks.
    double mean = 0;                         ///< A marker's is that in its own type.
    double psi = 0;                          ///< The variance is mean + psi · mean².
};

/// What the simulator knows of a cohort. Scoring reads it; no estimator receives it.
struct Truth {
    TypePair pair;                  ///< Where the effects were planted.
    std::vector<GeneTruth> genes;   ///< One for each of Cohort::genes.
    std::vector<double> potential;  ///< Each cell's ρ in [0, 1], which the planted effect follows.
};

}  // namespace spide
