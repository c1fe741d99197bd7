#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulate/tissue.hpp"
#include "spide/numerics/lanes.hpp"

namespace spide {

/// For each cell of a sample, the other cells near it.
struct Neighbours {
    std::vector<std::size_t> starts{0};  ///< Into `cells`, and then its size.
    std::vector<std::uint32_t> cells;
    /// The cells that have any, in order of their number, so that the CPU foresees where each sum ends.
    std::vector<std::uint32_t> mixed;

    [[nodiscard]] std::span<const std::uint32_t> of(std::size_t cell) const {
        return std::span{cells}.subspan(starts[cell], starts[cell + 1] - starts[cell]);
    }
};

/// Those at a distance of at most `radius`. At a given density of cells the cost is about linear in them.
[[nodiscard]] Neighbours find_neighbours(std::span<const SimulatedCell> cells, double radius);

/// Replaces μ by (1 − share) · μ + share · (the mean μ of the neighbours), in each cell that has any.
void spill_over(const Neighbours& neighbours, double share, std::span<Floats> log_means);

}  // namespace spide
