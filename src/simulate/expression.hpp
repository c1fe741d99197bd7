#pragma once

#include <span>
#include <vector>

#include "simulate/tissue.hpp"
#include "spide/data/count_matrix.hpp"
#include "spide/data/truth.hpp"

namespace spide {

struct SimulatedGene {
    GeneTruth truth;
    double off_type_mean = 0;  ///< A marker's mean outside its own type; any other gene's mean.
};

/// Each type's markers, then the housekeeping genes, then the background.
[[nodiscard]] std::vector<SimulatedGene> simulate_genes(const CohortParameters& parameters, Seed seed);

struct Expression {
    CountMatrix counts;
    std::vector<std::uint64_t> totals;  ///< Each gene's, over all cells.
};

[[nodiscard]] Expression simulate_expression(const CohortParameters& parameters, Seed seed,
                                             std::span<const SimulatedGene> genes,
                                             std::span<const Sample> samples,
                                             std::span<const SimulatedCell> cells);

}  // namespace spide
