#pragma once

#include <span>
#include <vector>

#include "model/glm/count_model.hpp"

namespace spide {

/// Sums over genes, for each row of the model.
struct CellSums {
    std::vector<double> log_likelihoods;  ///< Without the terms that hold no mean.
    std::vector<double> mean_weights;     ///< The mean of w over genes.
};

[[nodiscard]] CellSums sum_over_genes(const CountModel& model, std::span<const TileFit> fits);

/// CellSums::mean_weights alone. `caps` holds each gene's greatest η, tile by tile.
[[nodiscard]] std::vector<double> mean_weights(const CountModel& model, std::span<const TileFit> fits,
                                               std::span<const Floats> caps);

/// spiDE's cap on each gene's η: its median over the cells plus 4 MAD, or ∞ where no cell is near that.
[[nodiscard]] std::vector<Floats> predictor_caps(const CountModel& model, std::span<const TileFit> fits);

}  // namespace spide
