#pragma once

#include <Eigen/Core>
#include <vector>

namespace spide {

struct IndexScores;
class SlopeModel;

/// How one index type's slopes on all densities differ between the conditions, for its usable genes in order.
struct SlopeContrasts {
    std::size_t n_slopes = 0;
    std::vector<double> estimates;   ///< genes × slopes
    std::vector<double> variances;   ///< genes × slopes: the diagonal of the estimates' covariance
    std::vector<double> precisions;  ///< genes × slopes × slopes: its inverse
    std::vector<double> df;          ///< Of the variances.
    std::vector<double> abundances;  ///< log mean count
    double programme_share = 0;      ///< As in Adjustment.
};

/// The regression on the design and the real labelling, with all slopes at once, less the programmes' part.
/// The design may not explain the labelling.
[[nodiscard]] SlopeContrasts slope_contrasts(const SlopeModel& model, const IndexScores& index,
                                             const Eigen::VectorXd& labelling);

}  // namespace spide
