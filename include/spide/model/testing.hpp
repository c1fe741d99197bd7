#pragma once

#include <span>
#include <string_view>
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
    /// The lowest FDR level at which the gate calls the triplet. Under Gate::screened it holds for one level
    /// only, and is NaN for a triplet that does not pass the screen.
    double q = 0;
    TripletStatus status = TripletStatus::ok;

    [[nodiscard]] bool called(double fdr) const { return q <= fdr; }
};

/// Tests a fit: genes × Fit::pairs, gene after gene. Only Gate::screened depends on `fdr`.
[[nodiscard]] std::vector<TripletTest> test_triplets(const Fit& fit, const TestOptions& options,
                                                     double fdr = 0.05);

/// Turns the result of test_triplets into that for another `fdr`.
void set_level(const Fit& fit, double fdr, std::span<TripletTest> tests);

/// Tests each of Fit::further.
[[nodiscard]] std::vector<std::vector<TripletTest>> test_further(const Fit& fit);

/// As in the `status` column of triplets.csv.
[[nodiscard]] std::string_view name_of(TripletStatus status);

}  // namespace spide
