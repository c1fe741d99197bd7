#pragma once

#include <span>
#include <vector>

#include "model/pass/populations.hpp"
#include "spide/data/count_matrix.hpp"

namespace spide {

/// Least squares of log(1 + scale · count) on an intercept and all covariates, for each gene and population.
class PopulationSlopes {
public:
    /// `cell_scales` has one value for each of the cohort's cells.
    PopulationSlopes(const CountMatrix& counts, const Populations& populations,
                     std::span<const float> cell_scales);

    /// The slope's variance over the residual variance. It is 0 where the population has no such slope,
    /// because the covariate is constant there or follows from those before it.
    [[nodiscard]] double unscaled_variance(std::size_t population, std::size_t covariate) const {
        return unscaled_variances_[population * (n_terms_ - 1) + covariate];
    }
    /// At least 10⁻¹².
    [[nodiscard]] const Floats& residual_variance(std::size_t tile, std::size_t population) const {
        return tiles_[tile][population * n_terms_];
    }
    [[nodiscard]] const Floats& slope(std::size_t tile, std::size_t population, std::size_t covariate) const {
        return tiles_[tile][population * n_terms_ + 1 + covariate];
    }

private:
    std::size_t n_terms_;
    std::vector<double> unscaled_variances_;
    std::vector<std::vector<Floats>> tiles_;
};

}  // namespace spide
