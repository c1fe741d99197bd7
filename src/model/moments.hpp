#pragma once

#include <span>
#include <vector>

#include "model/sweep.hpp"

// The last step of a sweep: sums over each stratum's rows, for one tile of genes. x is a row's terms: 1, then
// its covariates. Results hold one stratum after another.

namespace spide {

/// scores += Σ residual · x
void add_scores(const Strata& strata, const Run& run, const RunValues& residuals, std::span<Doubles> scores);

/// Of the sums within a run.
enum class Precision {
    /// Twice as fast, but where a few cells carry a sparse gene's weight the matrix can be indefinite by 10⁻⁷
    /// of its size. So it needs a ridge.
    single,
    full,
};

/// Σ weight · x xᵀ
class ProductSums {
public:
    /// The strata must outlive the object.
    ProductSums(const Strata& strata, Precision precision)
        : strata_(&strata), precision_(precision), sums_(strata.strata().size() * strata.n_products()) {}

    void add(const Run& run, const RunValues& weights);

    /// Each stratum's are packed.
    [[nodiscard]] std::vector<Doubles> finish() &&;

private:
    const Strata* strata_;
    Precision precision_;
    std::vector<Doubles> sums_;  ///< Of the centred covariates.
};

}  // namespace spide
