#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "spide/error.hpp"
#include "spide/niche/sections.hpp"
#include "spide/simulate/template.hpp"

namespace spide {
namespace {

using CellNumbers = std::span<std::uint32_t>;

/// Sorts the cells by a coordinate, and cuts them into `n` runs of even lengths.
std::vector<CellNumbers> cut_along(double Cell::*axis, std::size_t n, CellNumbers numbers,
                                   std::span<const Cell> cells) {
    std::ranges::stable_sort(numbers, {}, [&](std::uint32_t i) { return cells[i].*axis; });
    std::vector<CellNumbers> runs(n);
    for (std::size_t i = 0; i < n; ++i) {
        const std::size_t first = i * numbers.size() / n;
        runs[i] = numbers.subspan(first, (i + 1) * numbers.size() / n - first);
    }
    return runs;
}

}  // namespace

Cohort cut_into_blocks(Cohort cohort, Blocks blocks) {
    if (blocks.columns == 0 || blocks.rows == 0) {
        throw InputError(fmt::format("blocks is [{}, {}]. Ask for at least one column and one row.",
                                     blocks.columns, blocks.rows));
    }
    std::vector<Sample> samples;
    for (TissueSection& section : tissue_sections(cohort.cells)) {
        const Cell first = cohort.cells[section.cells.front()];
        const Sample& whole = cohort.samples[first.sample];
        if (section.cells.size() / blocks.columns < blocks.rows) {
            throw InputError(fmt::format(R"(blocks is [{}, {}], but a section of "{}" has only {} cells. )"
                                         "Ask for fewer blocks, or leave that section out.",
                                         blocks.columns, blocks.rows, whole.name, section.cells.size()));
        }
        for (const CellNumbers column : cut_along(&Cell::x, blocks.columns, section.cells, cohort.cells)) {
            for (const CellNumbers block : cut_along(&Cell::y, blocks.rows, column, cohort.cells)) {
                for (const std::uint32_t i : block) {
                    cohort.cells[i].sample = static_cast<std::uint32_t>(samples.size());
                    cohort.cells[i].section = 0;
                }
                samples.push_back(
                    {fmt::format("{}_block{}", whole.name, samples.size() + 1), false, whole.stratum});
            }
        }
    }
    cohort.samples = std::move(samples);
    cohort.sample_columns.clear();
    return cohort;
}

}  // namespace spide
