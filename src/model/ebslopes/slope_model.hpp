#pragma once

#include <functional>
#include <vector>

#include "model/ebslopes/between_patients.hpp"
#include "model/ebslopes/gene_columns.hpp"

namespace spide {

/// How much the slopes of one index type's genes vary between patients, under one design. One covariance of
/// true slopes is estimated from many genes together. The model is blind to the conditions until allow_for()
/// is called.
class SlopeModel {
public:
    /// The design must leave a patient over. Both must outlive the model.
    SlopeModel(const GeneSums& genes, const PatientDesign& design);

    /// Learns that covariance again from what the contrast leaves, and gives each gene its own multiple of
    /// it. Blind, the multiples would take real effects for variation between patients.
    void allow_for(const Eigen::VectorXd& contrast);

    [[nodiscard]] const GeneSums& genes() const { return *genes_; }
    [[nodiscard]] const IndexTerms& terms() const { return *genes_->terms; }
    [[nodiscard]] const PatientDesign& design() const { return *layout_.design; }
    [[nodiscard]] std::size_t n_genes() const { return terms().counts->n_genes; }
    [[nodiscard]] std::size_t n_slopes() const { return terms().n_slopes; }
    /// Empty while the model is blind.
    [[nodiscard]] const Eigen::VectorXd& contrast() const { return contrast_; }

    [[nodiscard]] std::span<const std::size_t> usable_genes() const { return usable_genes_; }
    /// The log of each usable gene's mean count.
    [[nodiscard]] std::vector<double> abundances() const;
    [[nodiscard]] const BetweenPatients& between() const { return between_; }
    [[nodiscard]] const Floats& multiplier(std::size_t tile) const { return multipliers_[tile]; }

    /// Calls `visit(tile, regression, thread)` on all threads. The regression's columns are the design's
    /// covariates and then any contrast, and its residuals are those of the design alone.
    void for_each_tile(const std::function<void(std::size_t, PatientRegression&, std::size_t)>& visit) const;

    /// Each patient's weight, summed over genes with each column of `factors`: factors × patients.
    [[nodiscard]] std::vector<std::vector<Eigen::MatrixXd>> pooled_weights(ColumnSpan factors) const;

private:
    void fit_multipliers();

    const GeneSums* genes_;
    std::vector<std::size_t> usable_genes_;
    PatientSums brightest_;  ///< The genes that the covariance is learned from.
    Eigen::VectorXd contrast_;
    RegressionLayout layout_;
    double information_;  ///< That which the bands of weights are cut for.
    BetweenPatients between_;
    std::vector<Floats> multipliers_;
};

}  // namespace spide
