#pragma once

#include <bitset>
#include <span>

#include "model/count_model.hpp"

namespace spide {

/// Some of a tile's genes.
using LaneSet = std::bitset<tile_width>;

[[nodiscard]] LaneSet genes_with_counts(const CountModel& model, std::size_t tile);

/// One tile of a model, in which each gene is fitted to its own maximum. No gene affects another.
struct GeneProblem {
    const CountModel& model;
    std::size_t tile;
    std::span<const double> penalties;  ///< The ridge on the first so many columns.
};

struct NewtonOptions {
    int max_steps = 50;
    bool must_converge = false;  ///< Whether running out of steps is a failure.
    /// A gene whose η starts below this anywhere is not attempted.
    float least_start = -std::numeric_limits<float>::infinity();
};

/// Maximises the penalised log-likelihood of the given genes over their coefficients, by Newton's method with
/// step halving. Returns those that failed: not attempted, singular, not finite, or with a mean above 10¹⁰.
[[nodiscard]] LaneSet maximise_coefficients(const GeneProblem& problem, LaneSet genes,
                                            const NewtonOptions& options, TileFit& fit);

/// The range that best_log_dispersions searches: log 10⁻³ to log 10³.
inline constexpr double log_psi_limit = 6.907755278982137;

/// The maximum-likelihood log ψ of the given genes at their present means.
[[nodiscard]] Doubles best_log_dispersions(const GeneProblem& problem, LaneSet genes, const TileFit& fit);

}  // namespace spide
