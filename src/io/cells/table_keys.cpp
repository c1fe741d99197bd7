#include "io/cells/table_keys.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "io/counts/input_files.hpp"
#include "io/table/column_roles.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// An input is also known by each end of its path, with or without the extension, unless another has it too.
std::unordered_map<std::string, std::uint32_t> inputs_by_name(const JoinedTables& records) {
    std::unordered_map<std::string, std::uint32_t> inputs;
    const auto key = [](const std::string& name) { return likeness(plain_label(name)); };
    for (std::uint32_t i = 0; i < records.inputs.size(); ++i) {
        const std::filesystem::path& given = records.inputs[i].given;
        const std::filesystem::path path = whole_path(given);
        for (std::string name :
             {given, path, is_directory(path) ? path : path.parent_path() / bare_name(path)}) {
            for (; !name.empty(); name.erase(0, std::min(name.find('/'), name.size() - 1) + 1)) {
                if (const auto [entry, is_new] = inputs.emplace(key(name), i); entry->second != i)
                    entry->second = JoinedTable::no_row;
            }
        }
    }
    for (std::uint32_t i = 0; i < records.inputs.size(); ++i) inputs[key(records.inputs[i].name)] = i;
    return inputs;
}

void refuse_misspelt_input(const MetadataTable& table, const InputColumn& found,
                           const JoinedTables& records) {
    const auto without_rows = spare_rows(found.inputs, records.inputs.size());
    const LabelList& labels = found.column->labels;
    for (std::size_t row = 0; row < table.n_rows && !without_rows.empty(); ++row) {
        if (found.inputs[row] != JoinedTable::no_row || labels.codes[row] == LabelList::missing) continue;
        table.fail(row, fmt::format("{} {} is none of the inputs, while the input {} has no row. Spell them "
                                    "alike, or leave that input out.",
                                    found.column->name, excerpt(labels.name(labels.codes[row])),
                                    excerpt(records.inputs[without_rows[0]].name)));
    }
}

}  // namespace

bool is_row_index(const MetadataColumn& column) {
    const std::string name = folded(column.name);
    const auto& [levels, codes] = column.labels;
    if ((name != "index" && name != "unnamed:0" && name != "id") || levels.size() != codes.size())
        return false;
    const std::size_t first = levels.front() == "0" ? 0 : 1;
    for (std::size_t row = 0; row < levels.size(); ++row) {
        if (levels[row] != std::to_string(first + row)) return false;
    }
    return true;
}

std::vector<std::uint32_t> spare_rows(std::span<const std::uint32_t> rows, std::size_t n_rows) {
    std::vector<bool> used(n_rows);
    for (const std::uint32_t row : rows) {
        if (row != JoinedTable::no_row) used[row] = true;
    }
    std::vector<std::uint32_t> spare;
    for (std::uint32_t row = 0; row < n_rows; ++row) {
        if (!used[row]) spare.push_back(row);
    }
    return spare;
}

std::optional<InputColumn> find_input_column(const MetadataTable& table, const CohortColumns& named,
                                             const JoinedTables& records) {
    const auto by_name = inputs_by_name(records);
    const auto cells_have = [&](std::string_view name) {
        return std::ranges::any_of(
            records.of_cells, [&](const JoinedTable& joined) { return !joined.table.find(name).empty(); });
    };
    std::optional<InputColumn> found;
    // Patients and inputs may both be numbered, so a column that need not name inputs must do so in most
    // rows.
    const auto consider = [&](std::string_view name, bool in_most_rows) {
        for (const MetadataColumn* column : table.find(name)) {
            if (column->labels.codes.empty() || is_row_index(*column) || (in_most_rows && cells_have(name)))
                continue;
            std::vector<std::uint32_t> of_level;
            for (const std::string& level : column->labels.levels) {
                const auto input = by_name.find(likeness(level));
                of_level.push_back(input == by_name.end() ? JoinedTable::no_row : input->second);
            }
            InputColumn rival{column, column->labels.codes};
            for (std::uint32_t& input : rival.inputs)
                input = input == LabelList::missing ? JoinedTable::no_row : of_level[input];
            const auto n_named = table.n_rows - static_cast<std::size_t>(
                                                    std::ranges::count(rival.inputs, JoinedTable::no_row));
            if (n_named <= (in_most_rows ? table.n_rows / 2 : 0)) continue;
            if (found && found->inputs != rival.inputs) {
                throw InputError(
                    fmt::format("{}: the inputs could be named by {} or {}, which differ. Name one with "
                                "--section-column.",
                                table.path.string(), excerpt(found->column->name), excerpt(column->name)));
            }
            if (!found) found = std::move(rival);
        }
    };
    // One input may have the name of one of the sections within it.
    if (records.inputs.size() == 1 && !cells_have(vendor_x)) return std::nullopt;
    if (!named.section.empty()) consider(named.section, false);
    if (!found) consider(roles::section.usual_names.front(), false);
    if (!found) {
        for (const std::string_view name : usual_input_names()) consider(name, false);
        for (const std::string_view name : roles::sample.usual_names) consider(name, true);
        if (!named.sample.empty()) consider(named.sample, true);
    }
    if (!found) consider(table.columns.front().name, true);
    if (found) refuse_misspelt_input(table, *found, records);
    return found;
}

std::string list_inputs(const JoinedTables& records) {
    return listed(records.input().column->labels.levels, 3);
}

}  // namespace spide
