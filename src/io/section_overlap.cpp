#include "io/section_overlap.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "spide/error.hpp"
#include "spide/io/text_file.hpp"

namespace spide {
namespace {

/// Fields of view in one frame may overlap by a tenth of each side, which adds 23% to their area.
constexpr double most_overlap = 1.25;

struct Box {
    double left = HUGE_VAL;
    double right = -HUGE_VAL;
    double bottom = HUGE_VAL;
    double top = -HUGE_VAL;

    void add(const Cell& cell) {
        *this = {std::min(left, cell.x), std::max(right, cell.x), std::min(bottom, cell.y),
                 std::max(top, cell.y)};
    }
    [[nodiscard]] double area() const { return (right - left) * (top - bottom); }
};

struct Section {
    Box whole;
    std::map<std::uint32_t, Box> parts;
};

void check(JoinedColumn field, const Cohort& cohort, std::span<const std::uint32_t> records) {
    std::map<std::pair<std::uint32_t, std::uint32_t>, Section> sections;
    for (std::size_t i = 0; i < cohort.cells.size(); ++i) {
        const Cell& cell = cohort.cells[i];
        const std::uint32_t part = field.code(records[i]);
        if (part == LabelList::missing) continue;
        Section& section = sections[{cell.sample, cell.section}];
        section.whole.add(cell);
        section.parts[part].add(cell);
    }
    for (const auto& [key, section] : sections) {
        double area = 0;
        for (const auto& part : section.parts) area += part.second.area();
        if (!(area > most_overlap * section.whole.area())) continue;
        throw InputError(
            fmt::format("{}: the column {} splits sample {} into {} parts that lie on top of each other. If "
                        "each has its own "
                        "coordinates, give --section-column {}; if they share them, name the sections or "
                        "give --section-column {}.",
                        field.source->table.path.string(), excerpt(field.column->name),
                        excerpt(cohort.samples[key.first].name), section.parts.size(),
                        excerpt(field.column->name), no_column));
    }
}

}  // namespace

void refuse_overlapping_parts(const ColumnChoice& choice, const Cohort& cohort,
                              std::span<const std::uint32_t> records) {
    const CohortColumns& chosen = choice.chosen();
    for (const auto names :
         {possible_section_names(), roles::sample.usual_names, roles::section.usual_names}) {
        for (const std::string_view name : names) {
            for (const JoinedColumn field : choice.find(name)) {
                if (field.column->name != chosen.sample && field.column->name != chosen.section)
                    check(field, cohort, records);
            }
        }
    }
}

}  // namespace spide
