#pragma once

#include <array>
#include <span>

#include "model/pass/populations.hpp"
#include "spide/data/count_matrix.hpp"
#include "spide/numerics/lane_systems.hpp"

// The first steps of a pass over one tile of genes and one chunk of cells. Every estimator is a loop over
// tiles and chunks that loads the counts, forms the linear predictor, turns the two into residuals and
// weights with a kernel of its own, and adds those to its population's moments (moments.hpp).

namespace spide {

/// One value for each gene of a tile and each row of a chunk.
using ChunkValues = std::array<Floats, Chunk::max_size>;

/// Where one chunk's counts and linear predictors η come from.
struct ChunkSource {
    const CountMatrix::Tile& counts;
    const Populations& populations;
    const Chunk& chunk;
    const Floats* predictor;  ///< Its population's part of population_predictors.
};

/// For each population in turn, η at its centre and then its slopes. A term is the sum of the coefficients
/// that are linked to it. The links must be sorted by term.
[[nodiscard]] std::vector<Floats> population_predictors(const Populations& populations,
                                                        std::span<const Link> links,
                                                        std::span<const Doubles> coefficients);

/// The same for as many populations from `first` on as `predictors` has room for. The links start with
/// theirs.
void population_predictors(const Populations& populations, std::span<const Link> links,
                           std::span<const Doubles> coefficients, std::size_t first,
                           std::span<Floats> predictors);

void load_counts(const CountMatrix::Tile& tile, const Populations& populations, const Chunk& chunk,
                 std::span<Floats> y);

void predict(const ChunkSource& source, std::span<Floats> eta);

/// η for the one gene in `lane` and every row. `eta` needs a tile's width of room after the
/// last row.
void predict_gene(const Populations& populations, std::span<const Floats> predictors, std::size_t lane,
                  std::span<float> eta);

}  // namespace spide
