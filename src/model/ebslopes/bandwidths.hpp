#pragma once

#include <vector>

#include "model/ebslopes/result_table.hpp"

// One question's tables at several bandwidths become one. All rows of a gene in an index type come from one
// bandwidth, and each test of a gene set from the one with the least p.

namespace spide {

/// `evidence` is the gate's, for each bandwidth and pair. A pair's bandwidth is the one with the most. A gene
/// takes the bandwidth at which it has the surest lead in a pair of that bandwidth, or else that of its
/// type's strongest pair.
[[nodiscard]] ResultTable merged_by_evidence(std::vector<ResultTable> tables,
                                             const std::vector<std::vector<double>>& evidence);

/// A gene takes the bandwidth with its least q.
[[nodiscard]] ResultTable merged_by_q(std::vector<ResultTable> tables);

}  // namespace spide
