#pragma once

#include <cstdint>
#include <vector>

#include "spide/simulate/cohort.hpp"

namespace spide::test {

/// Gene after gene.
[[nodiscard]] inline std::vector<std::uint32_t> all_counts(const Cohort& cohort) {
    std::vector<std::uint32_t> counts;
    for (std::size_t gene = 0; gene < cohort.genes.size(); ++gene) {
        for (std::size_t cell = 0; cell < cohort.cells.size(); ++cell)
            counts.push_back(cohort.counts.at(gene, cell));
    }
    return counts;
}

[[nodiscard]] inline std::uint64_t checksum(const Cohort& cohort) {
    std::uint64_t sum = 0;
    for (const std::uint32_t count : all_counts(cohort)) sum = sum * 31 + count;
    return sum;
}

/// Bright and independent genes with no effect, in which a slope is measured closely.
[[nodiscard]] inline CohortParameters bright_patches() {
    return {.n_samples = 8,
            .n_per = 300,
            .layout = Layout::patches,
            .n_genes = 120,
            .n_markers = 0,
            .n_housekeeping = 120,
            .n_planted = 0,
            .housekeeping_min = 10,
            .housekeeping_max = 20,
            .bcv_floor = 0.2,
            .bcv_scale = 0,
            .beta = 0,
            .library_sd = 0};
}

}  // namespace spide::test
