#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "spide/io/cohort_input.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

std::string counted(std::size_t n, std::string_view noun) {
    return fmt::format("{} {}{}", n, noun, n == 1 ? "" : "s");
}

std::string describe_columns(const CohortColumns& columns) {
    std::vector<std::string> parts;
    for (const auto& [fact, column] : {std::pair{"cell id", &columns.cell_id},
                                       {"sample", &columns.sample},
                                       {"section", &columns.section},
                                       {"condition", &columns.condition},
                                       {"stratum", &columns.stratum},
                                       {"cell type", &columns.cell_type},
                                       {"x", &columns.x},
                                       {"y", &columns.y}}) {
        if (!column->empty()) parts.push_back(fmt::format("{} = {}", fact, excerpt(*column)));
    }
    return fmt::format("Columns: {}.", fmt::join(parts, ", "));
}

/// Such as `6 samples of "b"`, for each condition.
std::vector<std::string> by_condition(std::span<const LeftOutCells> groups) {
    std::map<std::string, std::size_t> n_samples;
    for (const LeftOutCells& group : groups) ++n_samples[group.condition];
    std::vector<std::string> parts;
    parts.reserve(n_samples.size());
    for (const auto& [condition, n] : n_samples)
        parts.push_back(fmt::format("{} of {}", counted(n, "sample"), excerpt(condition)));
    return parts;
}

/// All `groups` have the same reason.
std::string describe_left_out(std::span<const LeftOutCells> groups) {
    constexpr std::size_t most_named = 8;
    std::size_t n_cells = 0;
    std::vector<std::string> samples;
    for (const LeftOutCells& group : groups) {
        n_cells += group.n_cells;
        if (group.sample.empty()) continue;
        samples.push_back(fmt::format("{} of {}{}{}", group.n_cells, excerpt(group.sample),
                                      group.condition.empty() ? "" : " in " + excerpt(group.condition),
                                      group.sample_lost ? " (sample lost)" : ""));
    }
    if (groups.front().reason == LeftOutReason::other_condition) {
        samples = by_condition(groups);
    } else if (const std::size_t n_samples = samples.size(); n_samples > most_named) {
        samples.resize(most_named);
        samples.push_back("and some of " + counted(n_samples - most_named, "other sample"));
    }
    return fmt::format("Left out {} with {}{}{}.", counted(n_cells, "cell"), name_of(groups.front().reason),
                       samples.empty() ? "" : ": ", fmt::join(samples, ", "));
}

}  // namespace

std::string_view name_of(CohortFormat format) {
    constexpr std::array names{"a matrix folder", "an AnnData file", "a 10x HDF5 file"};
    return names.at(static_cast<std::size_t>(format));
}

std::string_view name_of(LeftOutReason reason) {
    constexpr std::array names{"an id that the matrix lacks",
                               "no row in the table of cells",
                               "no row in the table of samples",
                               "no sample",
                               "no condition",
                               "a condition that is not compared",
                               "no stratum",
                               "no section",
                               "no cell type",
                               "no coordinates"};
    return names.at(static_cast<std::size_t>(reason));
}

std::vector<std::string> describe(const CohortInput& input) {
    std::vector<std::string> lines{
        fmt::format("Read the counts from {} of {}.", excerpt(input.matrix), name_of(input.format)),
        describe_columns(input.columns)};
    for (const auto& [name, values] : input.cohort.sample_columns) {
        const auto* labels = std::get_if<SampleColumn::Labels>(&values);
        if (name == condition_column) continue;
        lines.push_back(fmt::format(
            "Took the covariate {} as {}.", excerpt(name),
            labels ? counted(std::set(labels->begin(), labels->end()).size(), "group") : "a number"));
    }
    for (const auto& [name, file, option] : input.unused_columns)
        lines.push_back(
            fmt::format("Passed over the column {} of {}; see {}.", excerpt(name), excerpt(file), option));
    for (const auto& [type, n_features] : input.dropped_features)
        lines.push_back(fmt::format("Dropped {} of type {}.", counted(n_features, "feature"), excerpt(type)));
    if (input.n_renamed_genes > 0) {
        lines.push_back(fmt::format("{} genes share a name; each has its id or its number added in brackets.",
                                    input.n_renamed_genes));
    }
    std::ranges::move(describe(input.left_out), std::back_inserter(lines));
    return lines;
}

std::vector<std::string> describe(const std::vector<LeftOutCells>& left_out) {
    std::vector<std::string> lines;
    for (auto first = left_out.begin(); first != left_out.end();) {
        const auto last = std::find_if(
            first, left_out.end(), [&](const LeftOutCells& group) { return group.reason != first->reason; });
        lines.push_back(describe_left_out({first, last}));
        first = last;
    }
    return lines;
}

}  // namespace spide
