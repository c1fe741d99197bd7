#pragma once

#include <vector>

#include "spide/data/cohort.hpp"

namespace spide {

/// How densely each cell type surrounds each cell.
struct NicheDensities {
    std::size_t n_types = 0;
    std::vector<double> values;  ///< cells × types, cell after cell

    [[nodiscard]] double at(std::size_t cell, std::size_t type) const {
        return values[cell * n_types + type];
    }
};

/// D_ik = ½ Σ_j exp(−d_ij² / 2σ²) / e_j over the cells j of type k in i's section within 8σ, i included.
/// e_j is the share of j's kernel inside the bounding box of the section (Diggle's edge correction).
/// Where Cohort::density_donors is set, cell i gets its donor's row instead.
/// `sigma` is in the unit of the coordinates. The cost is linear in the cells: where they have over 10,000
/// others in reach, the sums come from a grid, and log(1 + D) is within about 10⁻⁶ of the definition's.
[[nodiscard]] NicheDensities niche_densities(const Cohort& cohort, double sigma);

/// log(1 + D) to within 10⁻⁵, several times as fast and in half the memory; or the cohort's own, if it knows
/// them at this bandwidth.
[[nodiscard]] std::shared_ptr<const LogDensities> narrow_log_densities(const Cohort& cohort, double sigma);

}  // namespace spide
