#include "model/inputs/cell_selection.hpp"

#include <algorithm>

namespace spide {

std::vector<bool> samples_with_counts(const Cohort& cohort, std::vector<std::uint32_t> cells) {
    std::vector<bool> found(cohort.samples.size());
    const auto search = [&](const auto& rows) {
        for (const std::uint32_t cell : cells) {
            const std::uint32_t sample = cohort.cells[cell].sample;
            if (!found[sample]) found[sample] = std::ranges::max(rows[cell]) > 0;
        }
    };
    for (std::size_t tile = 0; tile < cohort.counts.n_tiles() && !cells.empty(); ++tile) {
        std::visit(search, cohort.counts.tile(tile));
        std::erase_if(cells, [&](std::uint32_t cell) -> bool { return found[cohort.cells[cell].sample]; });
    }
    return found;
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
    const std::vector<bool> has_counts = samples_with_counts(cohort, cells);
    std::erase_if(cells, [&](std::uint32_t cell) {
        const std::uint32_t sample = cohort.cells[cell].sample;
        return sizes[sample] < min_cells || !has_counts[sample];
    });
    return cells;
}

}  // namespace spide
