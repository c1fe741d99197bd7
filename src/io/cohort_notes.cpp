#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <span>

#include "io/text/spelling.hpp"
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

std::string describe_inputs(const CohortInput& input) {
    std::map<std::string, std::vector<std::string>> by_kind;
    for (const InputRead& read : input.inputs) {
        const std::string pixels =
            read.pixel_size > 0 ? fmt::format(" with {} µm to a pixel", read.pixel_size) : "";
        by_kind[fmt::format("{} of {}{}", excerpt(read.matrix), name_of(read.format), pixels)].push_back(
            read.name);
    }
    if (input.inputs.size() == 1) return fmt::format("Read the counts from {}.", by_kind.begin()->first);
    constexpr std::size_t most = 4;
    std::vector<std::string> kinds;
    for (const auto& [kind, names] : by_kind) {
        if (kinds.size() < most) kinds.push_back(fmt::format("{} ({})", kind, listed(names, most)));
    }
    return fmt::format("Read the counts of {} inputs from {}{}.", input.inputs.size(), fmt::join(kinds, "; "),
                       by_kind.size() > most ? "; and so on" : "");
}

/// Such as `: 6 of "a" (the reference) and 6 of "b"`.
std::string describe_conditions(const CohortInput& input) {
    const Cohort& cohort = input.cohort;
    const auto& names = input.conditions;
    if (std::ranges::count(cohort.samples, true, &Sample::responder) == 0) return "";
    std::vector<std::string> of_samples;
    for (const Sample& sample : cohort.samples)
        of_samples.push_back(sample.responder ? cohort.tested_condition : cohort.reference_condition);
    std::vector order{cohort.reference_condition, cohort.tested_condition};
    for (const SampleColumn& column : cohort.sample_columns) {
        if (column.name != condition_column || names.empty()) continue;
        const auto* labels = std::get_if<SampleColumn::Labels>(&column.values);
        if (!labels)
            return fmt::format(", with a trend from {} to {}", excerpt(names.front()), excerpt(names.back()));
        std::tie(of_samples, order) = std::pair{*labels, names};
    }
    std::string text;
    for (const std::string& name : order) {
        text += fmt::format("{}{} of {}{}",
                            text.empty()           ? ": "
                            : name == order.back() ? " and "
                                                   : ", ",
                            std::ranges::count(of_samples, name), excerpt(name),
                            text.empty() ? " (the reference)" : "");
    }
    return text;
}

std::string describe_sizes(const CohortInput& input) {
    const Cohort& cohort = input.cohort;
    std::size_t n_sections = 0;
    for (const auto& sections : input.sections) n_sections += sections.size();
    return fmt::format("Kept {} and {} of {}, in {} of {}{}.", counted(cohort.genes.size(), "gene"),
                       counted(cohort.cells.size(), "cell"), counted(cohort.types.size(), "type"),
                       counted(n_sections, "section"), counted(cohort.samples.size(), "sample"),
                       describe_conditions(input));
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
    constexpr std::array names{"a matrix folder", "an AnnData file", "a 10x HDF5 file",
                               "a Xenium folder", "a CosMx export",  "a MERSCOPE region"};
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

std::optional<std::string> heavy_loss(const CohortInput& input) {
    std::map<LeftOutReason, std::size_t> by_reason;
    std::set<std::string> lost;
    std::size_t n_left_out = 0;
    for (const LeftOutCells& group : input.left_out) {
        n_left_out += group.n_cells;
        by_reason[group.reason] += group.n_cells;
        if (group.sample_lost) lost.insert(group.sample);
    }
    const std::size_t n_all = n_left_out + input.cohort.cells.size();
    if (n_left_out == 0 || 5 * n_left_out < n_all) return std::nullopt;
    const auto commonest =
        std::ranges::max_element(by_reason, {}, [](const auto& entry) { return entry.second; });
    return fmt::format(
        "{}% of the cells were left out ({} of {}), {} with {}.{} Check that this is what you want.",
        100 * n_left_out / n_all, n_left_out, n_all, by_reason.size() == 1 ? "all" : "most often",
        name_of(commonest->first),
        lost.empty() ? ""
                     : fmt::format(" That loses {} of the {} samples.", lost.size(),
                                   lost.size() + input.cohort.samples.size()));
}

std::vector<std::string> describe(const CohortInput& input) {
    std::vector<std::string> lines{describe_inputs(input) + ' ' + describe_sizes(input),
                                   describe_columns(input.columns)};
    if (input.inputs.size() > 1 && input.columns.sample.empty())
        lines.emplace_back("No column names the patients, so each input counts as one; see --sample-column.");
    for (const auto& [name, values, levels] : input.cohort.sample_columns) {
        const auto* labels = std::get_if<SampleColumn::Labels>(&values);
        if (name == condition_column) continue;
        lines.push_back(fmt::format(
            "Took the covariate {} as {}.", excerpt(name),
            labels ? counted(std::set(labels->begin(), labels->end()).size(), "group") : "a number"));
    }
    for (const auto& [name, file, option] : input.unused_columns)
        lines.push_back(
            fmt::format("Passed over the column {} of {}; see {}.", excerpt(name), excerpt(file), option));
    for (const auto& [type, names] : input.dropped_features) {
        lines.push_back(type.empty()
                            ? fmt::format("Dropped {}, known by name: {}.",
                                          counted(names.size(), "control probe"), listed(names, 8))
                            : fmt::format("Dropped {} of type {}: {}.", counted(names.size(), "feature"),
                                          excerpt(type), listed(names, 3)));
    }
    if (!input.unshared_genes.empty()) {
        lines.push_back(fmt::format("Dropped {} that some inputs lack: {}.",
                                    counted(input.unshared_genes.size(), "gene"),
                                    listed(input.unshared_genes, 500)));
    }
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
