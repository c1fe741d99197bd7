#pragma once

#include <array>
#include <span>

#include "model/strata.hpp"
#include "spide/data/count_matrix.hpp"
#include "spide/numerics/sparse_matrix.hpp"

// The first steps of a sweep over one tile of genes and one run of cells. Every estimator is a loop over
// tiles and runs that loads the counts, forms the linear predictor, turns the two into residuals and weights
// with a kernel of its own, and adds those to its stratum's moments (moments.hpp).

namespace spide {

/// One value for each gene of a tile and each row of a run.
using RunValues = std::array<Floats, Run::max_size>;

/// Where one run's counts and linear predictors η come from. A row's offset is part of its η.
struct RunSource {
    const CountMatrix::Tile& counts;
    const Strata& strata;
    const Run& run;
    const Floats* predictor;  ///< Its stratum's part of stratum_predictors.
};

/// For each stratum in turn, η at its centre and then its slopes. A term is the sum of the coefficients that
/// are linked to it. The links must be sorted by term.
[[nodiscard]] std::vector<Floats> stratum_predictors(const Strata& strata, std::span<const Link> links,
                                                     std::span<const Doubles> coefficients);

void load_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run, std::span<Floats> y);

void predict(const RunSource& source, std::span<Floats> eta);

/// sums += weights · y, for each row of the run.
void add_weighted_counts(const CountMatrix::Tile& tile, const Strata& strata, const Run& run,
                         const Floats& weights, RunValues& sums);

/// η without offsets, for the one gene in `lane` and every row. `eta` needs a tile's width of room after the
/// last row.
void predict_gene(const Strata& strata, std::span<const Floats> predictors, std::size_t lane,
                  std::span<float> eta);

}  // namespace spide
