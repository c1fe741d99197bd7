#pragma once

#include <array>
#include <span>
#include <vector>

#include "model/glm/count_model.hpp"
#include "spide/model/options.hpp"
#include "spide/numerics/random.hpp"

namespace spide {

/// τ² for each RandomGroup, shared by all genes.
using VarianceComponents = std::array<double, n_random_groups>;

/// 1/τ² for each random column.
[[nodiscard]] std::vector<double> penalties_of(const Design& design, const VarianceComponents& tau2);

/// A random share of each population's rows, but at least 100 of them.
[[nodiscard]] std::vector<std::size_t> variance_rows(const Populations& populations, double share, Seed seed);

/// Schall's (1991) penalised quasi-likelihood iteration from τ² = 1, on variance_rows.
/// As published, every pass starts its fit cold and draws new cells for the dispersions.
[[nodiscard]] VarianceComponents estimate_variance_components(const CountModel& model,
                                                              const FitOptions& options, Seed seed);

/// Satterthwaite's degrees of freedom for each fixed column, from one weight for each row that all genes
/// share.
[[nodiscard]] std::vector<double> satterthwaite_df(const CountModel& model, std::span<const double> weights,
                                                   const VarianceComponents& tau2);

}  // namespace spide
