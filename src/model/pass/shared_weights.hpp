#pragma once

#include <span>

#include "model/pass/likelihood.hpp"

// The kernels of the fit in which all genes share a cell's weight, in the terms of likelihood.hpp. Each does
// less where a chunk's η are all the same, as they are at the start of a fit.

namespace spide {

/// Adds each entry's log-likelihood and w to its cell's lanes. A lane with no counts and a size of 0 adds 0.
void add_to_cells(const NegativeBinomial& genes, const ChunkSource& source, std::span<Floats> log_likelihoods,
                  std::span<Floats> weights);

/// The same for w alone, which needs no counts.
void add_weights_to_cells(const NegativeBinomial& genes, const ChunkSource& source,
                          std::span<Floats> weights);

/// Writes the sum of each cell's lanes, in an order that no target changes, and sets the lanes to 0.
void take_cell_sums(ChunkValues& lanes, std::span<float> sums);

/// The damped working residual, (y + 0.01) / (μ + 0.01) − 1, times a factor for each cell.
void working_residuals(const ChunkSource& source, std::span<const float> factors,
                       std::span<Floats> residuals);

}  // namespace spide
