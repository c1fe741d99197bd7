#include "spide/niche/sections.hpp"

#include <algorithm>
#include <unordered_map>

namespace spide {

std::vector<TissueSection> tissue_sections(std::span<const Cell> cells) {
    std::vector<TissueSection> sections;
    std::unordered_map<std::uint64_t, std::size_t> places;
    for (std::uint32_t i = 0; const Cell& cell : cells) {
        const auto [place, is_new] =
            places.try_emplace(std::uint64_t{cell.sample} << 32U | cell.section, sections.size());
        if (is_new) sections.push_back({{}, cell.x, cell.x, cell.y, cell.y});
        TissueSection& section = sections[place->second];
        section.cells.push_back(i++);
        section.left = std::min(section.left, cell.x);
        section.right = std::max(section.right, cell.x);
        section.bottom = std::min(section.bottom, cell.y);
        section.top = std::max(section.top, cell.y);
    }
    return sections;
}

}  // namespace spide
