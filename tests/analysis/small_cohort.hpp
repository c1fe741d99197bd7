#pragma once

#include "spide/simulate/cohort.hpp"

namespace spide::test {

/// The study's simulator with few genes and cells. Odd samples have the reference condition.
[[nodiscard]] inline Cohort small_cohort(std::size_t n_samples, double beta = 0, double sample_sd = 0.5) {
    return simulate_cohort({.n_samples = n_samples,
                            .n_per = 120,
                            .n_genes = 96,
                            .n_markers = 4,
                            .n_housekeeping = 70,
                            .n_planted = 4,
                            .beta = beta,
                            .sample_sd = sample_sd},
                           Seed{1})
        .cohort;
}

}  // namespace spide::test
