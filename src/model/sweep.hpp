#pragma once

#include <array>
#include <span>

#include "model/strata.hpp"
#include "spide/data/count_matrix.hpp"

// The steps of a sweep over one tile of genes and one run of cells. Every estimator is a loop over tiles and
// runs that loads the counts, forms the linear predictor, turns the two into residuals and weights with a
// kernel of its own, and adds those to its stratum's moments. x is a row's terms: 1, then its covariates.

namespace spide {

/// One value for each gene of a tile and each row of a run.
using RunValues = std::array<Floats, Run::max_size>;

void load_counts(const CountMatrix::Tile& tile, std::span<const std::uint32_t> cells, std::span<Floats> y);

/// η = coefficients · x. In this and the next two, the span of doubles has every stratum's values, one
/// stratum after another.
void predict(const Strata& strata, const Run& run, std::span<const Doubles> coefficients, RunValues& eta);

/// scores += Σ residual · x
void add_scores(const Strata& strata, const Run& run, const RunValues& residuals, std::span<Doubles> scores);

/// products += Σ weight · x xᵀ, as Strata::product lays them out. This one is all in double precision: where
/// a few cells carry a sparse gene's weight, single precision would leave the matrix indefinite.
void add_products(const Strata& strata, const Run& run, const RunValues& weights,
                  std::span<Doubles> products);

/// η += the offset of each of the cells.
void add_offsets(std::span<const float> offsets, std::span<const std::uint32_t> cells, RunValues& eta);

/// Σ y in each stratum: a whole sweep of its own.
[[nodiscard]] std::vector<Doubles> stratum_totals(const CountMatrix::Tile& tile, const Strata& strata);

/// Likewise in each of the cohort's types.
[[nodiscard]] std::vector<Doubles> type_totals(const CountMatrix::Tile& tile, const Strata& strata,
                                               std::size_t n_types);

/// η for the one gene in `lane` and every row. `eta` needs a tile's width of room after the last row.
void predict_gene(const Strata& strata, std::span<const Doubles> coefficients, std::size_t lane,
                  std::span<float> eta);

}  // namespace spide
