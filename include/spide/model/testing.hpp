#pragma once

#include <vector>

#include "spide/model/fit.hpp"
#include "spide/model/options.hpp"

namespace spide {

/// One row of triplets.csv. The numbers are NaN unless the status is ok.
struct TripletTest {
    double estimate = 0;
    double se = 0;
    double t = 0;
    double df = 0;
    double p = 0;  ///< Two-sided.
    double q = 0;  ///< The lowest FDR level at which the gate calls the triplet.
    TripletStatus status = TripletStatus::ok;

    [[nodiscard]] bool called(double fdr) const { return q <= fdr; }
};

/// Tests a fit: genes × Fit::pairs, gene after gene.
[[nodiscard]] std::vector<TripletTest> test_triplets(const Fit& fit, const TestOptions& options);

}  // namespace spide
