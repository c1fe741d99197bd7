#pragma once

#include <span>
#include <vector>

#include "simulate/tissue.hpp"

namespace spide {

/// Within a sample and a type, each gene's log μ is linear in a few values of the cells. These are their
/// columns. Those that the parameters do not use are left out.
struct RegressorColumns {
    explicit RegressorColumns(const CohortParameters& parameters);

    static constexpr std::size_t level = 0;    ///< 1 in every cell.
    static constexpr std::size_t library = 1;  ///< The log of the cell's depth.
    static constexpr std::size_t potential = 2;
    static constexpr std::size_t zeta = 3;
    static constexpr std::size_t first_density = 4;  ///< Each type's z, centred.
    std::size_t subtype;                             ///< −½ in one subtype, and ½ in the other.
    std::size_t first_factor;
    std::size_t size;
};

/// For each sample, cells × columns, cell after cell.
[[nodiscard]] std::vector<std::vector<float>> draw_regressors(const CohortParameters& parameters, Seed seed,
                                                              std::span<const SimulatedSample> samples);

}  // namespace spide
