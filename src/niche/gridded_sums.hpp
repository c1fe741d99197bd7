#pragma once

#include <functional>
#include <span>
#include <vector>

#include "niche/source.hpp"

/// Sums of Gaussian kernels at a cost for each cell that does not grow with the cells in its reach.
///
/// Along each axis, exp(−(a − b)²/2) = √(2/π) ∫ exp(−(a − u)²) exp(−(u − b)²) du, and the trapezoid rule with
/// steps of ½ gives that integral to 5 parts in 10⁹. So every source is spread over the nearby nodes of a
/// grid, and every cell gathers from its own.
namespace spide {

/// A square of a section that has one grid, so that empty space takes no memory.
struct Patch {
    std::span<const Source> section;  ///< Sorted by place_of.
    double left = 0;
    double bottom = 0;
};

/// Adds those that hold a cell.
void add_patches(std::span<const Source> section, std::vector<Patch>& patches);

/// Calls `take(cell, type, sum)` for the patch's cells.
void sum_on_grid(const Patch& patch, std::size_t n_types,
                 const std::function<void(std::size_t, std::size_t, double)>& take);

}  // namespace spide
