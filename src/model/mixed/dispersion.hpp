#pragma once

#include <span>
#include <vector>

#include "model/glm/count_model.hpp"

namespace spide {

/// One value for each gene, but for `common`.
struct Dispersions {
    double common = 0;
    std::vector<double> abundances;  ///< Mean log₂ counts per million.
    std::vector<double> trend;
    std::vector<double> prior_df;  ///< Infinite for a gene that takes no part.
    std::vector<double> psi;
};

/// The robust moderated dispersions of edgeR 3.40's estimateDisp (Chen, Lun and Smyth 2014; Phipson et al.
/// 2016), for a model of one intercept with the fits' linear predictors as offsets. Genes with fewer than 5
/// counts take no part, and get the trend's value at its low end. Throws InputError if that leaves none.
[[nodiscard]] Dispersions estimate_dispersions(const CountModel& model, std::span<const TileFit> fits);

}  // namespace spide
