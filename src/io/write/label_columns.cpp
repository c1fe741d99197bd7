#include "io/write/label_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spide {

std::vector<CellLabels> cell_labels(const Cohort& cohort) {
    std::vector<CellLabels> columns{{"sample_id", {}, {}},
                                    {"condition", {cohort.reference_condition, cohort.tested_condition}, {}},
                                    {"cell_type", cohort.types, {}}};
    CellLabels sections{"section", {}, {}};
    CellLabels strata{"stratum", {}, {}};
    for (const Sample& sample : cohort.samples) columns[0].levels.push_back(sample.name);
    for (const Cell& cell : cohort.cells) {
        columns[0].codes.push_back(cell.sample);
        columns[1].codes.push_back(cohort.samples[cell.sample].responder ? 1 : 0);
        columns[2].codes.push_back(cell.type);
        sections.codes.push_back(cell.section);
        strata.codes.push_back(cohort.samples[cell.sample].stratum);
    }
    for (CellLabels* numbered : {&sections, &strata}) {
        const std::uint32_t last = std::ranges::max(numbered->codes);
        for (std::uint32_t level = 0; level <= last; ++level)
            numbered->levels.push_back(std::to_string(level + 1));
        if (last > 0) columns.push_back(std::move(*numbered));
    }
    return columns;
}

std::vector<std::string> numbered_cell_ids(std::size_t n_cells) {
    const std::size_t digits = std::max<std::size_t>(5, std::to_string(n_cells).size());
    std::vector<std::string> ids(n_cells);
    for (std::size_t i = 0; i < n_cells; ++i) ids[i] = fmt::format("c{:0{}}", i + 1, digits);
    return ids;
}

}  // namespace spide
