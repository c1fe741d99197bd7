#include "spide/data/cohort.hpp"

#include <numeric>

namespace spide {

std::vector<std::uint32_t> every_cell(const Cohort& cohort) {
    std::vector<std::uint32_t> cells(cohort.cells.size());
    std::iota(cells.begin(), cells.end(), 0);
    return cells;
}

std::vector<std::vector<std::uint32_t>> cells_by_type(const Cohort& cohort) {
    std::vector<std::vector<std::uint32_t>> cells(cohort.types.size());
    for (std::uint32_t i = 0; const Cell& cell : cohort.cells) cells[cell.type].push_back(i++);
    return cells;
}

}  // namespace spide
