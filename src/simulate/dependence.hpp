#pragma once

#include <span>
#include <vector>

#include "simulate/gene_patterns.hpp"
#include "simulate/tissue.hpp"
#include "spide/data/truth.hpp"

namespace spide {

/// Each pattern draws its loadings from Stream(seed, gene_patterns, kind, its number within the kind). The
/// values are part of the data: never renumber them.
enum class PatternKind : std::uint8_t {
    type_level,
    common_slope,
    module,
    factor,
    subtype,
    outlier,
    covariate
};

/// For each gene; 0 outside the module.
[[nodiscard]] std::vector<double> module_loadings(const CohortParameters& parameters, Seed seed,
                                                  std::size_t module);

/// The patterns that the parameters ask for, and those of the effects, which are per unit of a sample's
/// score.
[[nodiscard]] GenePatterns draw_patterns(const CohortParameters& parameters, Seed seed,
                                         std::span<const SimulatedSample> samples,
                                         std::span<const TrueEffect> effects);

}  // namespace spide
