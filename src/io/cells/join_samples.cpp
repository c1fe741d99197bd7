#include "io/cells/join_samples.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "io/cells/column_choice.hpp"
#include "io/cells/table_keys.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// What tells the rows of a table of samples apart.
struct SampleKeys {
    std::optional<InputColumn> input;
    JoinedColumn of_cells = {};                  ///< Empty if the input alone does.
    const MetadataColumn* of_samples = nullptr;  ///< With the same values as `of_cells`.
    bool is_within_input = false;                ///< Whether each input numbers them anew, as fields of view.

    [[nodiscard]] std::uint32_t input_of(std::size_t row) const { return input ? input->inputs[row] : 0; }
    [[nodiscard]] std::uint32_t code_of(std::size_t row) const {
        return of_samples ? of_samples->labels.codes[row] : 0;
    }
    [[nodiscard]] bool has_key(std::size_t row) const {
        return input_of(row) != JoinedTable::no_row && code_of(row) != LabelList::missing;
    }

    [[nodiscard]] bool are_unique(std::size_t n_rows) const {
        std::set<std::pair<std::uint32_t, std::uint32_t>> seen;
        for (std::size_t row = 0; row < n_rows; ++row) {
            if (has_key(row) && !seen.emplace(input_of(row), code_of(row)).second) return false;
        }
        return true;
    }

    [[nodiscard]] std::string describe(std::size_t row) const {
        const MetadataColumn& column = of_samples ? *of_samples : *input->column;
        return fmt::format("{} {}", column.name, excerpt(column.labels.name(column.labels.codes[row])));
    }
};

/// A column that both have is best: of samples, of sections or, where the cells have no samples, of fields of
/// view.
SampleKeys choose_keys(const MetadataTable& table, const JoinedTables& records, const CohortColumns& named) {
    ColumnChoice choice(records, named);
    SampleKeys by_input{find_input_column(table, named, records)};
    const bool input_suffices = by_input.input && by_input.are_unique(table.n_rows);
    std::vector<std::string_view> names{named.sample};
    const auto add = [&](std::span<const std::string_view> more) {
        names.insert(names.end(), more.begin(), more.end());
    };
    if (!input_suffices) names.push_back(named.section);
    add(roles::sample.usual_names);
    if (!input_suffices) add(roles::section.usual_names);
    const std::size_t n_own_names = names.size();
    if (input_suffices) names.emplace_back("fov");
    if (!input_suffices && !choice.has(roles::sample)) add(possible_section_names());

    SampleKeys fallback = by_input;
    for (std::size_t i = 0; i < names.size(); ++i) {
        if (names[i].empty() || names[i] == no_column) continue;
        const auto columns = table.find(names[i]);
        const auto fields = choice.find(names[i]);
        if (columns.empty() || (by_input.input && columns[0] == by_input.input->column)) continue;
        SampleKeys keys{by_input.input, fields.empty() ? JoinedColumn{} : fields.front(), columns.front(),
                        i >= n_own_names && !names[i].starts_with("slide")};
        if (keys.of_cells && keys.are_unique(table.n_rows)) return keys;
        if (!fallback.of_samples || (keys.of_cells && !fallback.of_cells)) fallback = std::move(keys);
    }
    if (input_suffices || (by_input.input && !fallback.of_cells && !choice.has(roles::sample)))
        return by_input;
    if (!fallback.of_cells)
        fallback.of_cells = records.inputs.size() > 1 && !choice.has(roles::sample)
                                ? records.input()
                                : choice.required(roles::sample);
    if (!fallback.of_samples && is_row_index(table.columns.front())) {
        throw InputError(
            fmt::format("{}. Call the column that names the samples {}: rows are never matched by order.",
                        table.describe_columns(), excerpt(fallback.of_cells.column->name)));
    }
    if (!fallback.of_samples) fallback.of_samples = &table.columns.front();
    return fallback;
}

using RowsByKey = std::map<std::pair<std::uint32_t, std::string>, std::uint32_t>;

RowsByKey rows_by_key(const MetadataTable& table, const SampleKeys& keys) {
    RowsByKey rows;
    for (std::uint32_t row = 0; row < table.n_rows; ++row) {
        if (!keys.has_key(row)) continue;
        const std::string name =
            keys.of_samples ? likeness(keys.of_samples->labels.name(keys.code_of(row))) : "";
        const auto [earlier, is_new] = rows.emplace(std::pair{keys.input_of(row), name}, row);
        if (is_new) continue;
        const bool is_same = keys.code_of(row) == keys.code_of(earlier->second);
        table.fail(row, fmt::format(
                            "{} {} {}. {}", keys.describe(row),
                            is_same ? "is also on" : "differs only in letter case or the like from that on",
                            table.row_name(earlier->second),
                            keys.of_samples ? "Keep one row for each sample, with a name of its own."
                                            : "Keep one row for each input. For several patients on a slide, "
                                              "add a column fov, or give each cell's patient in --cells."));
    }
    return rows;
}

}  // namespace

void join_samples(MetadataTable table, const CohortColumns& named, JoinedTables& records) {
    const SampleKeys keys = choose_keys(table, records, named);
    const RowsByKey by_key = rows_by_key(table, keys);
    const JoinedColumn key = keys.of_cells;
    const JoinedColumn input = records.input();
    std::vector<std::uint32_t> rows(records.size, JoinedTable::no_row);
    std::vector<std::uint32_t> input_of_row(table.n_rows, JoinedTable::no_row);
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> known;
    std::string unmatched;
    for (std::size_t record = 0; record < records.size; ++record) {
        const std::pair codes{input.code(record), key.code(record)};
        if (codes.second == LabelList::missing || (keys.input && codes.first == LabelList::missing)) continue;
        const auto [entry, is_new] = known.try_emplace(codes, JoinedTable::no_row);
        if (is_new) {
            const auto found = by_key.find({keys.input ? codes.first : 0, likeness(key.level(codes.second))});
            if (found != by_key.end()) entry->second = found->second;
        }
        rows[record] = entry->second;
        records.without_sample_row[record] = rows[record] == JoinedTable::no_row;
        if (!is_new || record >= records.n_cells()) continue;
        if (rows[record] == JoinedTable::no_row) {
            const JoinedColumn shown = key ? key : input;
            if (unmatched.empty())
                unmatched =
                    fmt::format("{} {}", shown.column->name, excerpt(shown.level(shown.code(record))));
        } else if (std::exchange(input_of_row[rows[record]], codes.first) != JoinedTable::no_row &&
                   keys.is_within_input) {
            table.fail(rows[record], fmt::format("{} is in several inputs. Add a column \"section\" with the "
                                                 "name of each row's input: {}.",
                                                 keys.describe(rows[record]), list_inputs(records)));
        }
    }
    // A sample without a row is left out. But beside a row without cells, one of the two is probably
    // misspelt.
    for (const std::uint32_t row :
         unmatched.empty() ? std::vector<std::uint32_t>{} : spare_rows(rows, table.n_rows)) {
        if (keys.input_of(row) == JoinedTable::no_row) continue;
        table.fail(row, fmt::format("no cell has {}, while {} has no row. Spell them alike or, to leave a "
                                    "sample out, give it a row with no condition.",
                                    keys.describe(row), unmatched));
    }
    records.samples = {std::move(table), std::move(rows)};
}

}  // namespace spide
