#pragma once

#include <vector>

#include "model/ebslopes/patient_scores.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// Directions in which many genes' slopes vary together between one index type's patients, found blind to the
/// conditions. A gene's *white* scores are `unit` · T^−½ e: for a gene on its own they have a variance of
/// about 1, and are uncorrelated.
struct Programmes {
    GeneColumn unit;
    GeneColumn squares;  ///< The sum of the gene's squared white scores.
    /// The gene's weight in covariances over genes. It keeps a gene that scatters much from counting for
    /// more.
    GeneColumn levelling;
    double edge = 0;  ///< The eigenvalue that a programme must exceed.

    GeneColumns loadings;  ///< The white scores' parts along each programme's direction v.
    /// The genes' sensitivity, and then the loadings less their part along the leaks and the
    /// multiple of the sensitivity that most genes have. A programme that moves the size factors gives all
    /// other genes a loading, and they do not belong to it.
    GeneColumns specific;
    /// For each patient, T^½ v: slopes × programmes.
    std::vector<Eigen::MatrixXd> directions;
    /// For each programme, its patients × slopes, less what the design explains.
    std::vector<Eigen::MatrixXd> patient_slopes;
    /// For each programme, the genes that belong to it.
    std::vector<std::vector<Programme::Member>> members;

    /// A gene's scatter beside the programmes is moderated to own_share · scatter + prior_part.
    GeneColumn own_share;
    GeneColumn prior_part;
    std::vector<double> prior_df;  ///< Of each usable gene.

    [[nodiscard]] std::size_t size() const { return loadings.size(); }
};

[[nodiscard]] Programmes find_programmes(const SlopeModel& model, const PatientScores& scores);

}  // namespace spide
