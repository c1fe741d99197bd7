#pragma once

#include <vector>

#include "model/ebslopes/patient_slopes.hpp"
#include "spide/model/fit.hpp"

namespace spide {

/// How one index type's slopes on all densities differ between the conditions, for the genes that could be
/// tested.
struct SlopeContrasts {
    std::vector<TripletStatus> status;  ///< For every gene. The rest is for those that are ok, in order.
    std::size_t n_slopes = 0;
    std::vector<double> estimates;   ///< genes × slopes
    std::vector<double> variances;   ///< genes × slopes: the diagonal of the estimates' covariance
    std::vector<double> precisions;  ///< genes × slopes × slopes: its inverse
    std::vector<double> df;          ///< Of the variances.
    std::vector<double> abundances;  ///< log mean count
    std::vector<TileFit> fits;       ///< Of all genes.
};

/// Treats patients as the replicates. The covariance of true slopes between patients is estimated from all
/// genes together, and each gene gets its own multiple of it. Scatter that is left raises a gene's variances
/// by a moderated factor. Some stratum must hold both conditions, and a patient must be left over
/// for the residuals. `workspace` keeps memory from one call to the next, which saves clearing its pages.
[[nodiscard]] SlopeContrasts slope_contrasts(const IndexModel& index, std::vector<PatientSlopes>& workspace);

}  // namespace spide
