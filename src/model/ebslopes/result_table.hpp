#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/calls.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// The Fit of `ebslopes`, as one index type after another fills it in.
class ResultTable {
public:
    /// Nothing is tested at first. The means must outlive the table.
    ResultTable(const Cohort& cohort, const TypeMeans& means, std::vector<TypePair> pairs,
                bool has_patient_slopes);

    void leave_untested(std::size_t pair, TripletStatus why);
    /// Gives the genes that the model could not fit their reasons.
    void leave_unusable(const SlopeModel& model, std::span<const std::size_t> pairs);
    /// Estimates the differences under the real labelling, and learns their prior. `pairs` are those of the
    /// index's niches.
    void add_index(const SlopeModel& model, const IndexScores& index, std::span<const std::size_t> pairs,
                   const Eigen::VectorXd& labelling);

    /// Whether any row could be called, if its pair passed the gate.
    [[nodiscard]] bool has_candidates() const { return !candidates_.empty(); }
    /// With the gate's p-value for each pair.
    [[nodiscard]] Fit called_through_gate(std::span<const double> gate_p) &&;
    /// With Benjamini and Hochberg's adjustment of all p-values.
    [[nodiscard]] Fit called_on_p() &&;

private:
    void add_genes(const SlopeModel& model, const IndexScores& index, std::span<const std::size_t> pairs,
                   const Eigen::VectorXd& labelling);
    void add_patients(const SlopeModel& model, std::span<const std::size_t> pairs);

    Fit fit_;
    const TypeMeans* means_;
    std::vector<Candidate> candidates_;
};

}  // namespace spide
