#pragma once

#include <span>
#include <vector>

#include "pilot/variation.hpp"
#include "spide/niche/density.hpp"

namespace spide {

/// What a pilot shows of the cells of one type.
struct TypeModel {
    std::vector<double> means;  ///< Each gene's count in a cell.
    std::vector<double> psi;
    /// genes × samples: the same in each sample, drawn towards the gene's mean by the worth of one count.
    Eigen::MatrixXd levels;
    /// For each of the cohort's cells, the log of its size over the mean of its population; 0 for other
    /// types.
    std::vector<float> log_sizes;
    /// For each sample, Σ zzᵀ about the means of its sections. Empty for a sample that was left out.
    std::vector<Eigen::MatrixXd> spreads;
    std::size_t n_patients = 0;  ///< Those with enough cells to be fitted.
    std::size_t n_free = 0;      ///< Less one for each stratum.
    SlopeVariation variation;
};

/// A patient's slopes are fitted if it has so many cells of the type.
[[nodiscard]] inline std::size_t fewest_pilot_cells(const Cohort& cohort) {
    return std::max<std::size_t>(10, 2 * cohort.types.size());
}

/// By which every sample's cells are multiplied, for PilotParameters::n_per.
[[nodiscard]] inline double cell_scale(const Cohort& pilot, std::size_t n_per) {
    if (n_per == 0) return 1;
    return static_cast<double>(n_per * pilot.samples.size()) / static_cast<double>(pilot.cells.size());
}

/// The samples that have fewest_pilot_cells() of the type, and a count in those.
[[nodiscard]] std::vector<bool> fitted_samples(const Cohort& cohort, std::uint32_t type);

/// From the samples that are `kept`, of which one at least must be fitted. `z` is log(1 + density).
[[nodiscard]] TypeModel learn_type(const Cohort& cohort, const NicheDensities& z, std::uint32_t type,
                                   const std::vector<bool>& kept);

}  // namespace spide
