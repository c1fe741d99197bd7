#pragma once

#include <vector>

#include "model/ebslopes/adjustment.hpp"

namespace spide {

/// Tests each of the cohort's gene sets on each of the index's niches, set after set, and sets no q.
///
/// A gene's estimate is a sum over patients. So is a set's weighted mean of them, less that of the
/// `background` (1 or 0 for each gene) and less what spillover explains. Its variance comes from those
/// patients' terms, so it holds however the genes depend on each other.
[[nodiscard]] std::vector<SetTest> test_gene_sets(const SlopeModel& model, const IndexScores& index,
                                                  std::span<const GeneSet> sets,
                                                  const GeneColumn& background);

}  // namespace spide
