#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/data/sparse_counts.hpp"

namespace spide {

/// A cohort's counts, added up by type and by sample. No sum depends on the order of its terms.
struct CountSummary {
    CountSummary() = default;
    /// All 0.
    explicit CountSummary(const Cohort& cohort);

    /// Adds the counts of some cells, which are the rows of `counts`.
    void add(const Cohort& cohort, std::span<const std::uint32_t> cells, const SparseCounts& counts);

    std::vector<std::vector<std::uint64_t>> totals;  ///< types × genes
    /// types × genes: the cells that have a count. Unlike a total, one odd cell cannot make it large.
    std::vector<std::vector<std::uint32_t>> detections;
    std::vector<std::vector<std::uint8_t>> is_seen;  ///< samples × genes: 1 if there is a count, or else 0.
    std::vector<std::vector<std::uint64_t>> depths;  ///< samples × types: the total over genes.
};

/// A shelf has it ready; otherwise it takes one quick pass.
[[nodiscard]] CountSummary summarise_counts(const Cohort& cohort);

}  // namespace spide
