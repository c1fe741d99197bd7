#pragma once

#include <cstddef>
#include <vector>

namespace spide {

struct IndexScores;
class SlopeModel;

/// How one index type's slopes on all densities differ between the conditions, for its usable genes in order.
struct SlopeContrasts {
    std::size_t n_slopes = 0;
    std::vector<double> estimates;  ///< genes × slopes
    std::vector<double> variances;  ///< genes × slopes
    /// For each gene, the inverse of the estimates' covariance, packed. The sandwich estimate enters it as
    /// one factor, that of the gene's strongest statistic.
    std::vector<float> precisions;
    /// genes × slopes: the variance of the precision times the estimates, over the precision's diagonal.
    std::vector<float> score_inflations;
    std::vector<double> df;          ///< Of the variances.
    std::vector<double> abundances;  ///< log mean count
    double programme_share = 0;      ///< As in Adjustment.
};

/// The regression on the model's design and contrast, with all slopes at once, less the programmes' part.
[[nodiscard]] SlopeContrasts slope_contrasts(const SlopeModel& model, const IndexScores& index);

}  // namespace spide
