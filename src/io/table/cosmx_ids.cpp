#include "io/table/cosmx_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "io/text/parse_number.hpp"

namespace spide {

std::string cosmx_id(std::string_view cell, std::string_view fov) {
    return fmt::format("{}_{}", cell, fov);
}

std::optional<std::string> from_atomx_id(std::string_view id) {
    if (!id.starts_with("c_") || std::ranges::count(id, '_') != 3) return std::nullopt;
    std::array<std::string_view, 3> numbers;
    for (std::string_view& number : numbers) {
        id.remove_prefix(id.find('_') + 1);
        number = id.substr(0, id.find('_'));
        if (!parse_number<std::uint64_t>(number)) return std::nullopt;
    }
    return cosmx_id(numbers[2], numbers[1]);
}

bool has_atomx_ids(const MetadataColumn& column) {
    return !column.labels.levels.empty() && from_atomx_id(column.labels.levels.front());
}

std::optional<MetadataColumn> paired_cosmx_ids(const MetadataTable& table) {
    auto cells = table.find("cell_ID");
    const auto fovs = table.find("fov");
    std::erase_if(cells, [](const MetadataColumn* column) { return has_atomx_ids(*column); });
    if (cells.size() != 1 || fovs.size() != 1) return std::nullopt;
    const LabelList& cell = cells[0]->labels;
    const LabelList& fov = fovs[0]->labels;
    LabelsBuilder ids;
    for (std::size_t row = 0; row < table.n_rows; ++row) {
        const bool is_known = cell.codes[row] != LabelList::missing && fov.codes[row] != LabelList::missing;
        ids.add(is_known ? cosmx_id(cell.levels[cell.codes[row]], fov.levels[fov.codes[row]]) : "");
    }
    return MetadataColumn{fmt::format("{} and {}", cells[0]->name, fovs[0]->name), std::move(ids).finish()};
}

}  // namespace spide
