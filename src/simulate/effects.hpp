#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "spide/data/truth.hpp"
#include "spide/numerics/random.hpp"
#include "spide/simulate/effect_parameters.hpp"

namespace spide {

/// The pairs of types that effects are dealt out over.
struct EffectPairs {
    std::vector<TypePair> main;  ///< At least one.
    std::vector<TypePair> other;
};

/// Their places among `types`. Throws InputError, which names the `parameter`, for an unknown one.
[[nodiscard]] std::vector<std::uint32_t> types_named(std::string_view parameter,
                                                     std::span<const std::string> names,
                                                     std::span<const std::string> types);

/// `preferred` has all of the `types`, in the order in which they stand in for a name that is left out.
/// Throws InputError for an unknown name, or for genes that have no pair to go to.
[[nodiscard]] EffectPairs effect_pairs(const EffectParameters& parameters, std::span<const std::string> types,
                                       std::span<const std::uint32_t> preferred);

/// Throws InputError if there are more effects than genes.
void check_enough_genes(const EffectParameters& parameters, std::size_t n_genes);

/// Uniform within 1 ± spread.
[[nodiscard]] inline double about_one(double spread, Stream& stream) {
    return stream.uniform(1 - spread, 1 + spread);
}

/// The same, and negative with the chance `down`.
[[nodiscard]] double signed_size(double spread, double down, Stream& stream);

/// The `share` of the genes with the highest levels, and at least `n_least`.
[[nodiscard]] std::vector<std::size_t> brightest(std::span<const double> levels, double share,
                                                 std::size_t n_least);

/// Each gene's level in cells of a type, in any unit.
using GeneLevels = std::function<std::vector<double>(std::uint32_t type)>;

/// The effects, each in a gene of its own. Their genes, pairs and signs do not depend on `effect`.
[[nodiscard]] std::vector<TrueEffect> draw_effects(const EffectParameters& parameters,
                                                   const EffectPairs& pairs, const GeneLevels& levels,
                                                   Seed seed);

}  // namespace spide
