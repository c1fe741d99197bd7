#pragma once

#include <optional>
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

/// One question's tested column, with a value for each of the cohort's samples: the real one, and then the
/// others.
using LabellingList = std::vector<Eigen::VectorXd>;

/// One question in one index type at one bandwidth.
struct GatedIndex {
    std::size_t question = 0;
    std::size_t bandwidth = 0;
    std::vector<std::size_t> pairs = {};  ///< The places of its niches among the table's pairs.
    /// Blind to the conditions, so that the gate treats all labellings alike. Absent once it is settled.
    std::optional<IndexScores> blind = {};
    std::vector<double> evidence = {};  ///< Once it is settled: labellings × pairs.

    /// The memory that settling it would free.
    [[nodiscard]] std::size_t bytes() const;
    /// Finds the evidence under all of its question's list of labellings, and drops the scores.
    void settle(std::span<const LabellingList> labellings);
};

/// For each index's each niche in turn.
struct GateResult {
    std::vector<double> evidence;
    std::vector<double> p;  ///< Of "no gene responds", adjusted for all of them.
};

/// `labellings` has a list for each question. The first `n_labellings` of each are used, the real one
/// included.
[[nodiscard]] GateResult gate_pairs(std::span<const GatedIndex> indexes,
                                    std::span<const LabellingList> labellings, std::size_t n_labellings,
                                    const ProgressListener& on_progress);

}  // namespace spide
