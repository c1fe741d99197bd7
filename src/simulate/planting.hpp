#pragma once

#include "simulate/effects.hpp"
#include "spide/simulate/template.hpp"

// What a template and a pilot share: the choice of effects for a real cohort.

namespace spide {

/// Throws InputError if the effects do not suit the cohort, which messages call `what`.
[[nodiscard]] EffectPairs planted_pairs(const Cohort& cohort, const TemplateParameters& parameters,
                                        std::string_view what);

/// The effects on slopes, and the genes with the flat effect.
[[nodiscard]] Truth draw_truth(const TemplateParameters& parameters, const EffectPairs& pairs,
                               const GeneLevels& levels, std::size_t n_genes, Seed seed);

}  // namespace spide
