#pragma once

#include <span>
#include <vector>

#include "simulate/genes.hpp"
#include "simulate/tissue.hpp"
#include "spide/data/count_matrix.hpp"

namespace spide {

struct Expression {
    CountMatrix counts;
    std::vector<std::uint64_t>
        totals;  ///< Each gene's, over all cells, or enough of them to reach min_total.
};

/// Draws the counts of the samples' cells, in their order.
[[nodiscard]] Expression simulate_expression(const CohortParameters& parameters, Seed seed,
                                             std::span<const SimulatedGene> genes,
                                             std::span<const SimulatedSample> samples,
                                             std::span<const TrueEffect> effects);

}  // namespace spide
