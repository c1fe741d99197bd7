#pragma once

#include <Eigen/Core>
#include <array>
#include <vector>

namespace spide {

class SlopeModel;

/// How the true slopes of one index type vary between patients, net of counting noise. In a new patient a
/// gene has the slopes common + √τ e + Σ Lⱼ fⱼ, where its own e and the programmes' fⱼ are normal with the
/// covariance `shape`. A pilot leaves each gene's τ and L uncertain, so these are their posteriors: a cohort
/// that draws from them has the right spread over genes, which neither raw nor shrunken estimates would give.
struct SlopeVariation {
    /// The values of τ.
    static constexpr std::array multiples{0.0, 1. / 32, 1. / 16, 0.125, 0.25, 0.5,
                                          1.0, 2.0,     4.0,     8.0,   16.0, 32.0};

    Eigen::MatrixXd shape;        ///< types × types
    Eigen::MatrixXd chances;      ///< genes × multiples: the posterior probability of each τ.
    Eigen::MatrixXd loadings;     ///< genes × programmes: the posterior means of L.
    Eigen::MatrixXd loading_sds;  ///< Their standard deviations.
    Eigen::MatrixXd common;       ///< genes × types

    std::size_t n_informative = 0;  ///< The genes that it was learned from.
    /// As in PilotTraits, and empty if nothing was learned. The first is genes × types.
    Eigen::MatrixXd scatter;
    std::vector<double> eigenvalues;

    /// Makes every gene vary on its own, with this SD in each slope.
    void assume(double sd);
    /// The posterior means of τ and of Σ L².
    [[nodiscard]] double own_multiple(Eigen::Index gene) const;
    [[nodiscard]] double programme_multiple(Eigen::Index gene) const;
};

/// A gene is informative if it has so many counts in the average patient. With fewer, its slopes are far from
/// normal, and one cell would pass for variation.
inline constexpr double informative_counts = 10;
inline constexpr std::size_t fewest_informative_genes = 20;

/// The model's design has strata alone. `counts` is genes × its patients. With too few informative genes,
/// `chances` is left empty.
[[nodiscard]] SlopeVariation learn_variation(const SlopeModel& model, const Eigen::MatrixXd& counts);

}  // namespace spide
