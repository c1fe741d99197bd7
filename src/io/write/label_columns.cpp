#include "io/write/label_columns.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace spide {
namespace {

/// Shorter labels come first, so that whole numbers are in their order.
CellLabels spread_over_cells(const std::string& name, const SampleColumn::Labels& labels,
                             const Cohort& cohort) {
    const auto in_order = [](std::string_view label) { return std::pair{label.size(), label}; };
    CellLabels column{name, labels, {}};
    std::ranges::sort(column.levels, {}, in_order);
    column.levels.erase(std::unique(column.levels.begin(), column.levels.end()), column.levels.end());
    for (const Cell& cell : cohort.cells) {
        const auto level =
            std::ranges::lower_bound(column.levels, in_order(labels[cell.sample]), {}, in_order);
        column.codes.push_back(static_cast<std::uint32_t>(level - column.levels.begin()));
    }
    return column;
}

}  // namespace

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
    for (const SampleColumn& column : cohort.sample_columns) {
        if (const auto* labels = std::get_if<SampleColumn::Labels>(&column.values))
            columns.push_back(spread_over_cells(column.name, *labels, cohort));
    }
    return columns;
}

std::vector<CellValues> cell_values(const Cohort& cohort) {
    std::vector<CellValues> columns;
    for (const SampleColumn& column : cohort.sample_columns) {
        const auto* numbers = std::get_if<SampleColumn::Numbers>(&column.values);
        if (numbers == nullptr) continue;
        columns.push_back({column.name, {}});
        for (const Cell& cell : cohort.cells) columns.back().values.push_back((*numbers)[cell.sample]);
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
