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

/// What the stress scenarios do to a gene beyond what they do to all. If several apply, the last counts.
enum class StressEffect : std::uint8_t {
    none,
    shared,     ///< The same slope under both conditions, or the same response in all types.
    level,      ///< A response in the index type that is constant within a sample.
    density,    ///< A response in the index type that follows the niche type's density itself.
    potential,  ///< A response in the index type that follows ρ, as the planted one does.
};

struct GeneTruth {
    GeneCategory category = GeneCategory::background;
    GeneEffect effect = GeneEffect::none;
    std::optional<std::uint32_t> marker_of;  ///< The type that a marker marks.
    double mean = 0;                         ///< A marker's is that in its own type.
    double psi = 0;                          ///< The variance is mean + psi · mean².
    StressEffect stress = StressEffect::none;

    /// Whether the gene's slope in the index type follows ρ and depends on the condition.
    [[nodiscard]] bool follows_potential() const {
        return effect == GeneEffect::planted || stress == StressEffect::potential;
    }
    /// Whether there is an effect to find at Truth::pair.
    [[nodiscard]] bool responds() const { return follows_potential() || stress == StressEffect::density; }
};

/// What a call would be, of a slope that differs between the conditions.
enum class Verdict : std::uint8_t { false_call, true_call, neither };

/// What the simulator knows of a cohort. Scoring reads it; no estimator receives it.
struct Truth {
    TypePair pair;                  ///< Where the effects were planted.
    std::vector<GeneTruth> genes;   ///< One for each of Cohort::genes.
    std::vector<double> potential;  ///< Each cell's ρ in [0, 1], which the planted effect follows.
    bool spillover = false;         ///< Whether cells take on some of their neighbours' expression.

    [[nodiscard]] Verdict verdict(std::size_t gene_index, TypePair tested) const {
        const GeneTruth& gene = genes[gene_index];
        if (gene.responds() && tested == pair) return Verdict::true_call;
        // Every density tells something about ρ.
        if (gene.follows_potential() && tested.index == pair.index) return Verdict::neither;
        // Spillover turns any response of the index type into slopes, for it and for its neighbours.
        const bool differs =
            gene.responds() || gene.effect == GeneEffect::flat || gene.stress == StressEffect::level;
        return spillover && differs ? Verdict::neither : Verdict::false_call;
    }
};

}  // namespace spide
