#pragma once

#include <span>

#include "model/glm/count_model.hpp"
#include "numerics/lane_arrays.hpp"

namespace spide {

[[nodiscard]] LaneSet genes_with_counts(const CountModel& model, std::size_t tile);

void copy_genes(const TileFit& from, TileFit& to, LaneSet genes);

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
    /// Whether each step moves ψ too. It is nearly orthogonal to the coefficients, so
    /// that costs hardly any more steps.
    bool fit_dispersion = false;
    /// A step that promises less log-likelihood than this is taken unchecked, and is the last. It leaves
    /// about the square of that to gain.
    double last_gain = 0;
};

/// Maximises the penalised log-likelihood of the given genes by Newton's method with step halving.
/// Returns those that failed: not attempted, singular, not finite, or with a mean above 10¹⁰.
[[nodiscard]] LaneSet maximise_likelihood(const GeneProblem& problem, LaneSet genes,
                                          const NewtonOptions& options, TileFit& fit);

/// ψ lies between the inverse of this and this.
inline constexpr double psi_limit = 1e3;
inline constexpr double log_psi_limit = 6.907755278982137;

/// The maximum-likelihood log ψ of the given genes at their present means.
[[nodiscard]] Doubles best_log_dispersions(const GeneProblem& problem, LaneSet genes, const TileFit& fit);

}  // namespace spide
