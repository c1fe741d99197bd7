#include "model/inputs/cell_selection.hpp"

#include <numeric>

namespace spide {

std::vector<std::uint32_t> every_cell(const Cohort& cohort) {
    std::vector<std::uint32_t> cells(cohort.cells.size());
    std::iota(cells.begin(), cells.end(), 0);
    return cells;
}

std::vector<std::uint32_t> index_cells(const Cohort& cohort, std::span<const std::uint32_t> candidates,
                                       std::uint32_t type, std::size_t min_cells) {
    std::vector<std::size_t> sizes(cohort.samples.size());
    std::vector<std::uint32_t> cells;
    for (const std::uint32_t cell : candidates) {
        if (cohort.cells[cell].type != type) continue;
        cells.push_back(cell);
        ++sizes[cohort.cells[cell].sample];
    }
    std::erase_if(cells, [&](std::uint32_t cell) { return sizes[cohort.cells[cell].sample] < min_cells; });
    return cells;
}

}  // namespace spide
