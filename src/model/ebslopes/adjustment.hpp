#pragma once

#include <vector>

#include "model/ebslopes/adjustment_kernels.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// All that a labelling needs of one index type.
struct IndexScores {
    PatientScores scores;
    Programmes programmes;
    std::vector<std::uint32_t> niches;  ///< The slopes that are tested.
    std::size_t n_table_pairs = 0;      ///< In the whole table, counted for each contrast and bandwidth.
};

/// A programme's t-test on one niche. `contrast` is as PatientDesign gives it.
[[nodiscard]] Programme::Test test_programme(const IndexScores& index, std::size_t programme,
                                             std::uint32_t niche, const Eigen::VectorXd& contrast);

/// The second stage for one labelling, real or permuted: the genes' z-scores, less what spillover and the
/// programmes' chance difference between the conditions explain. One object serves labelling after labelling.
class Adjustment {
public:
    Adjustment(std::size_t n_genes, std::size_t n_slopes);

    /// The contrast may not be 0. It and the other two must outlive the use of the results.
    void fit(const IndexScores& index, const Eigen::VectorXd& contrast, const ContrastScores& raw);

    /// The gate's statistic.
    [[nodiscard]] double evidence(std::uint32_t niche) const;

    /// What the leaks and the programmes explain of each slope's z-scores.
    [[nodiscard]] GeneColumns offsets() const;
    /// Loadings × slopes: α, by which they move the z-scores.
    [[nodiscard]] Eigen::MatrixXd effects() const {
        return coefficients_.bottomRows(static_cast<Eigen::Index>(rank_));
    }
    /// On each gene's variances.
    [[nodiscard]] const GeneColumn& factors() const { return factors_; }
    /// Of the degrees of freedom, the share that the loadings take.
    [[nodiscard]] double programme_share() const { return static_cast<double>(rank_) / contrast_df(); }
    /// Of a gene's own scatter.
    [[nodiscard]] double df() const { return std::max(contrast_df() - static_cast<double>(rank_), 1.0); }

private:
    [[nodiscard]] std::size_t n_known() const { return 1 + index_->scores.leaks.size(); }
    /// The programmes' parts in the genes, for the directions that remain beside the contrast.
    [[nodiscard]] ColumnSpan loadings() const { return ColumnSpan{regressors_}.subspan(n_known(), rank_); }
    [[nodiscard]] double contrast_df() const;
    void find_loadings(const Eigen::MatrixXd& basis);
    [[nodiscard]] ColumnSpan without_real_responses(const Eigen::MatrixXd& information);
    void regress_robustly(ColumnSpan targets);

    const IndexScores* index_ = nullptr;
    const Eigen::VectorXd* contrast_ = nullptr;
    const ContrastScores* raw_ = nullptr;

    std::size_t rank_ = 0;
    GeneColumns regressors_;  ///< The genes' sensitivity to a shift, the leaks, and then the loadings.
    Eigen::MatrixXd coefficients_;
    /// 1 + |α|² for each slope: the loadings are estimates, each with the variance of a z.
    Eigen::VectorXd inflations_;
    GeneColumns fitted_;  ///< The white scores' parts along the contrast.
    GeneColumns residuals_;
    GeneColumns scratch_;
    GeneColumn factors_;
    GeneColumn weights_;
};

/// With its sizes set.
[[nodiscard]] ContrastScores blank_scores(const PatientScores& scores);

}  // namespace spide
