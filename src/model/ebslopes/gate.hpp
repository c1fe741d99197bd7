#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/adjustment.hpp"
#include "spide/model/options.hpp"

namespace spide {

/// Westfall and Young's step-down, with the sequential p-values of Besag and Clifford (1991).
class StepDown {
public:
    /// The real labelling's evidence for each hypothesis.
    explicit StepDown(std::vector<double> observed);

    /// The same of one more labelling. It changes nothing once the test is decided.
    void add(std::span<const double> permuted);
    /// Whether the leading hypothesis has lost, and with it all others.
    [[nodiscard]] bool is_decided() const;
    /// Adjusted for all hypotheses.
    [[nodiscard]] std::vector<double> p_values() const;

private:
    struct Tally {
        std::size_t n_losses = 0;
        std::size_t n_trials = 0;
    };

    std::vector<double> observed_;
    std::vector<std::size_t> order_;  ///< From the weakest up.
    std::vector<Tally> tallies_;
};

/// For each index type's each niche in turn, the p-value of "no gene responds", adjusted for the whole table.
/// The scores must be blind to the conditions. A labelling has the tested column's value for each of the
/// cohort's samples.
[[nodiscard]] std::vector<double> gate_pairs(std::span<const IndexScores> indexes,
                                             const Eigen::VectorXd& real,
                                             std::span<const Eigen::VectorXd> others,
                                             const ProgressListener& on_progress);

}  // namespace spide
