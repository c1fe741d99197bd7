#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/niche/density.hpp"

namespace spide {

/// Each type's mean over some cells; 0 if there are none.
[[nodiscard]] inline std::vector<double> mean_densities(const NicheDensities& densities,
                                                        std::span<const std::uint32_t> cells) {
    std::vector<double> means(densities.n_types);
    for (std::size_t type = 0; type < means.size() && !cells.empty(); ++type) {
        for (const std::uint32_t cell : cells) means[type] += densities.at(cell, type);
        means[type] /= static_cast<double>(cells.size());
    }
    return means;
}

}  // namespace spide
