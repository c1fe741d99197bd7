#pragma once

#include <cstddef>
#include <vector>

#include "spide/model/testing.hpp"

namespace spide {

/// Triplets' p-values combined in one direction; NaN where none of them was tested.
struct CombinedP {
    std::vector<double> gene;
    std::vector<double> index;  ///< genes × index types, gene after gene
};

/// All that the gate looks at.
struct Evidence {
    std::vector<TripletTest> triplets;  ///< As test_triplets gives them, but q is NaN.
    /// The pairs of the k-th index type are those from index_starts[k] up to index_starts[k + 1].
    std::vector<std::size_t> index_starts;
    /// One for the two-sided combiner; up, then down for the others; none for the flat gate.
    std::vector<CombinedP> directions;

    [[nodiscard]] std::size_t n_indexes() const { return index_starts.size() - 1; }
};

/// Tests every triplet and combines the tested ones, within each bandwidth and then across bandwidths.
/// Bandwidths are Cauchy-combined with the weight exp(log-likelihood − the largest), or 0 below 0.1; a
/// triplet reports the estimate of the bandwidth with its smallest p.
[[nodiscard]] Evidence gather_evidence(const Fit& fit, const TestOptions& options);

}  // namespace spide
