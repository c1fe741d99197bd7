#pragma once

#include <span>
#include <vector>

#include "model/pass/predictors.hpp"

// The last step of a pass: sums over each population's rows, for one tile of genes. x is a row's terms: 1,
// then its covariates. Results hold one population after another.

namespace spide {

/// scores += Σ residual · x
void add_scores(const Populations& populations, const Chunk& chunk, const ChunkValues& residuals,
                std::span<Doubles> scores);

/// Σ weight · x xᵀ
class ProductSums {
public:
    /// The populations must outlive the object.
    explicit ProductSums(const Populations& populations)
        : populations_(&populations), sums_(populations.all().size() * populations.n_products()) {}

    void add(const Chunk& chunk, const ChunkValues& weights);

    /// Each population's are packed.
    [[nodiscard]] std::vector<Doubles> finish() &&;

private:
    const Populations* populations_;
    std::vector<Doubles> sums_;  ///< Of the centred covariates.
};

}  // namespace spide
