#pragma once

#include <span>
#include <vector>

#include "model/ebslopes/adjustment.hpp"
#include "model/ebslopes/calls.hpp"
#include "model/ebslopes/questions.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// In the order of Fit::own_columns.
enum class EbColumn : std::uint8_t {
    lfdr,
    posterior_mean,
    contrast,
    low,
    high,
    p_alone,
    lead,
    spillover_possible,
    sigma,
    fold_change
};

[[nodiscard]] inline std::vector<double>& values_of(Fit& fit, EbColumn column) {
    return fit.own_columns[static_cast<std::size_t>(column)].values;
}

/// The pairs of one index type: a run of Fit::pairs.
struct PairRun {
    std::size_t begin = 0;
    std::size_t end = 0;
};

[[nodiscard]] std::vector<PairRun> runs_of(std::span<const TypePair> pairs);

/// Gives a row of `to` all that the same row of `from` has, but for its p.
void copy_row(const Fit& from, std::size_t row, Fit& to);

/// The answers to one question at one bandwidth, for one index type or for all. Every tested
/// row has a q of 1.
struct ResultTable {
    /// Nothing is tested at first.
    ResultTable(const Cohort& cohort, std::vector<TypePair> pairs, const Comparison& comparison,
                double bandwidth);

    void leave_untested(std::size_t pair, TripletStatus why);
    /// Gives the genes that the model could not fit their reasons.
    void leave_unusable(const GeneSums& genes, std::span<const std::size_t> pairs);
    /// For a table of one index type: estimates the differences along the model's contrast, and learns their
    /// prior. `pairs` are those of the index's niches. Fit::patient_slopes and Fit::gene_sets are filled in
    /// unless they are empty; the former for the candidates and for the `n_leading` rows with the least p.
    void add_index(const Cohort& cohort, const SlopeModel& model, const IndexScores& index,
                   std::span<const std::size_t> pairs, const Spillover& spillover, std::size_t n_leading);
    /// Takes in the table of one index type, all but the values of its patients' slopes. Those are to stand
    /// from the row `first_slopes` on.
    void absorb(const ResultTable& part, std::size_t first_slopes);

    Fit fit;
    double sigma;
    std::vector<Candidate> candidates;
    /// For each type, the tested contrast of all samples, at unit length. Empty if the type has no test.
    std::vector<Eigen::VectorXd> contrasts;
};

}  // namespace spide
