#pragma once

#include <array>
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
    double mean = 0;                         ///< A marker's is that in its own type. NaN if unknown.
    double psi = 0;                          ///< The variance is mean + psi · mean².
    StressEffect stress = StressEffect::none;
    /// The slope on ρ in the index type of Truth::pair: in the reference condition, then in the tested one.
    std::array<double, 2> on_potential = {};
    double on_zeta = 0;   ///< Likewise on ζ, in the tested condition alone.
    bool listed = false;  ///< Whether Truth::effects has the gene at Truth::pair.

    /// Whether the gene's slope in the index type follows ρ and depends on the condition.
    [[nodiscard]] bool follows_potential() const {
        return effect == GeneEffect::planted || stress == StressEffect::potential;
    }
    /// Whether there is an effect to find at Truth::pair.
    [[nodiscard]] bool responds() const {
        return follows_potential() || stress == StressEffect::density || listed;
    }
};

/// What a call would be, of a slope that differs between the conditions.
enum class Verdict : std::uint8_t { false_call, true_call, neither };

/// A triplet's slope on log(1 + density) in the tested condition, minus that in the reference.
struct TrueEffect {
    std::uint32_t gene = 0;  ///< Into Cohort::genes.
    TypePair pair;
    double effect = 0;

    friend bool operator==(const TrueEffect&, const TrueEffect&) = default;
};

/// What the source of a cohort knows of it. Scoring reads it; no estimator receives it.
/// true_effects() turns it into a difference of slopes for each triplet.
struct Truth {
    TypePair pair;                  ///< Where the effects were planted, or most of them.
    std::vector<GeneTruth> genes;   ///< One for each of Cohort::genes.
    std::vector<double> potential;  ///< Each cell's ρ in [0, 1]. Only the simulator has one.
    bool spillover = false;         ///< Whether cells take on some of their neighbours' expression.
    std::vector<double> zeta = {};  ///< Each cell's ζ, if an effect follows it.

    /// Those that were planted on the densities themselves. Sorted by gene and pair, and none is 0.
    std::vector<TrueEffect> effects = {};
    /// The bandwidth of those densities. Where it is unknown, the effects are taken to hold at any.
    std::optional<double> sigma = {};
    /// A sample's planted slope is a trend times its score. These are the mean scores of the reference and
    /// the tested condition, so `effects` divided by their difference are the trends.
    std::array<double, 2> mean_scores = {0, 1};

    /// Sets `effects`, once, from a list in any order. Unless genes respond at `pair` already, that becomes
    /// the first pair with the most effects. Throws std::logic_error for an unknown gene or a repeated
    /// triplet.
    void list_effects(std::vector<TrueEffect> listed);

    /// One of `effects` makes a true call of its own triplet, and leaves the gene's other calls false.
    [[nodiscard]] Verdict verdict(std::size_t gene_index, TypePair tested) const;
};

/// The truth of a cohort of which only these effects are known. Without any, its pair is `fallback`.
[[nodiscard]] Truth truth_of_effects(std::vector<TrueEffect> effects, std::size_t n_genes,
                                     TypePair fallback = {0, 1});

}  // namespace spide
