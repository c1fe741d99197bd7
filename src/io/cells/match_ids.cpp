#include "io/cells/match_ids.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "io/cells/table_keys.hpp"
#include "io/counts/input_files.hpp"
#include "io/table/column_roles.hpp"
#include "io/table/cosmx_ids.hpp"
#include "io/text/parse_number.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// Cells and rows among which ids are unique.
struct IdScope {
    std::span<const InputCells> inputs;
    std::vector<std::uint32_t> rows = {};

    [[nodiscard]] std::size_t begin() const { return inputs.front().begin; }
    [[nodiscard]] std::size_t end() const { return inputs.back().end; }
};

IdScope whole_table(std::span<const InputCells> inputs, const MetadataTable& table) {
    IdScope scope{inputs, std::vector<std::uint32_t>(table.n_rows)};
    std::iota(scope.rows.begin(), scope.rows.end(), 0);
    return scope;
}

/// One way to read the ids: a column of the table against the matrices' ids, or against a column of `own`.
struct IdReading {
    const MetadataTable& table;
    const MetadataColumn& column;
    const JoinedTables& records;
    JoinedColumn own = {};

    [[nodiscard]] std::string_view of_row(std::size_t row) const {
        return column.labels.name(column.labels.codes[row]);
    }
    [[nodiscard]] std::string_view of_cell(std::size_t cell) const {
        return own ? own.column->labels.name(own.code(cell)) : records.ids[cell];
    }
    [[nodiscard]] const InputCells& input_of(std::size_t cell) const {
        return records.inputs[records.of_inputs.rows[cell]];
    }
};

[[noreturn]] void refuse_several_inputs(const IdReading& reading, std::size_t row) {
    reading.table.fail(
        row, fmt::format("{} {} could be a cell of several inputs, and no column names them. Put the name of "
                         "each row's input in a column \"section\": {}.",
                         reading.column.name, excerpt(reading.of_row(row)), list_inputs(reading.records)));
}

void refuse_repeated_rows(const IdReading& reading, const IdScope& scope,
                          std::vector<std::uint32_t>& first_rows) {
    const auto& codes = reading.column.labels.codes;
    for (const std::uint32_t row : scope.rows) {
        if (codes[row] == LabelList::missing) continue;
        const std::uint32_t earlier = std::exchange(first_rows[codes[row]], row);
        if (earlier == JoinedTable::no_row) continue;
        if (scope.inputs.size() > 1) refuse_several_inputs(reading, row);
        reading.table.fail(
            row,
            fmt::format("{} {} is also on {}. Keep one row for each cell, with an id of its own.",
                        reading.column.name, excerpt(reading.of_row(row)), reading.table.row_name(earlier)));
    }
    for (const std::uint32_t row : scope.rows) {
        if (codes[row] != LabelList::missing) first_rows[codes[row]] = JoinedTable::no_row;
    }
}

/// Fills in the rows of the scope's cells, and returns how many have one.
std::size_t match_scope(const IdReading& reading, const IdScope& scope, std::span<std::uint32_t> rows) {
    std::unordered_map<std::string_view, std::size_t> places;
    std::vector<bool> used(scope.rows.size());
    for (std::size_t cell = scope.begin(), place = 0; cell < scope.end(); ++cell) {
        const std::string_view id = reading.of_cell(cell);
        if (id.empty()) continue;
        // Most tables are in the matrix's order, and need no search.
        if (place >= scope.rows.size() || reading.of_row(scope.rows[place]) != id) {
            if (places.empty())
                for (std::size_t i = 0; i < scope.rows.size(); ++i)
                    places.emplace(reading.of_row(scope.rows[i]), i);
            const auto found = places.find(id);
            if (found == places.end()) continue;
            place = found->second;
        }
        if (used[place]) {
            if (scope.inputs.size() > 1) refuse_several_inputs(reading, scope.rows[place]);
            throw InputError(
                fmt::format("{}: cell {}, {}, has the id of an earlier one, so it cannot be joined to {}. "
                            "Make the ids unique.",
                            reading.input_of(cell).id_file.string(), cell - scope.begin() + 1, excerpt(id),
                            reading.table.path.filename().string()));
        }
        used[place] = true;
        rows[cell - scope.begin()] = scope.rows[place++];
    }
    return static_cast<std::size_t>(std::count(used.begin(), used.end(), true));
}

/// Whether more cells would match if the table's ids were all one higher, or one lower.
bool is_shifted(const IdReading& reading, const IdScope& scope, std::size_t n_matched) {
    std::unordered_set<std::int64_t> numbers;
    for (const std::uint32_t row : scope.rows) {
        if (const auto number = parse_number<std::uint32_t>(reading.of_row(row))) numbers.insert(*number);
    }
    return std::ranges::any_of(std::array{-1, 1}, [&](std::int64_t shift) {
        std::size_t n_shifted = 0;
        for (std::size_t cell = scope.begin(); cell < scope.end() && !numbers.empty(); ++cell) {
            if (const auto number = parse_number<std::uint32_t>(reading.of_cell(cell)))
                n_shifted += numbers.count(*number + shift);
        }
        // Two filters that drop different cells also leave gaps, but then no shift makes either side whole.
        return n_shifted > n_matched && n_shifted == std::min(scope.rows.size(), scope.end() - scope.begin());
    });
}

/// Either side may have cells that the other lacks. But if both have many, the ids are not the same kind.
void refuse_poor_match(const IdReading& reading, const IdScope& scope, std::span<const std::uint32_t> rows) {
    const MetadataTable& table = reading.table;
    const auto n_lacking = static_cast<std::size_t>(std::ranges::count(rows, JoinedTable::no_row));
    const std::size_t n_matched = rows.size() - n_lacking;
    if (n_lacking == 0 || scope.rows.empty()) return;
    const auto first_lacking =
        static_cast<std::size_t>(std::ranges::find(rows, JoinedTable::no_row) - rows.begin());
    const std::size_t cell = scope.begin() + first_lacking;
    if (table.ends_in_mid_line && first_lacking == n_matched && n_matched == scope.rows.size() &&
        rows[n_matched - 1] + 1 == table.n_rows && &reading.input_of(cell) == &reading.input_of(cell - 1)) {
        table.fail(table.n_rows - 1,
                   "no line break ends this row, and no later cell has a row, so the file seems to be cut "
                   "off. Copy or export it again or, if it is whole, end it with a line break.");
    }
    if (n_matched == scope.rows.size()) return;
    const bool shifted = is_shifted(reading, scope, n_matched);
    if (!shifted && 2 * n_matched > std::min(rows.size(), scope.rows.size())) return;
    const auto spare = spare_rows(rows, table.n_rows);
    const std::uint32_t row = *std::ranges::find_if(
        scope.rows, [&](std::uint32_t own) { return std::ranges::binary_search(spare, own); });
    const std::filesystem::path& file = reading.input_of(cell).id_file;
    table.fail(row, fmt::format("{} {} is not in {}, whose cell {} is not in the table. {}. Make the ids the "
                                "same, or name another column with --id-column.",
                                reading.column.name, excerpt(reading.of_row(row)),
                                (reading.records.inputs.size() > 1 ? file : file.filename()).string(),
                                excerpt(reading.of_cell(cell)),
                                shifted ? "One counts from 0 and the other from 1"
                                        : fmt::format("Only {} of the {} rows match one of the {} cells",
                                                      n_matched, scope.rows.size(), rows.size())));
}

struct MatchedIds {
    const IdReading* reading = nullptr;
    std::vector<std::uint32_t> rows = {};  ///< From the first cell of the first scope on.
    std::size_t n_matched = 0;
};

MatchedIds match_scopes(const IdReading& reading, std::span<const IdScope> scopes) {
    const std::size_t first = scopes.front().begin();
    MatchedIds match{&reading, std::vector(scopes.back().end() - first, JoinedTable::no_row)};
    std::vector<std::uint32_t> first_rows(reading.column.labels.levels.size(), JoinedTable::no_row);
    for (const IdScope& scope : scopes) {
        const std::size_t n_matched =
            match_scope(reading, scope, std::span{match.rows}.subspan(scope.begin() - first));
        if (n_matched > 0) refuse_repeated_rows(reading, scope, first_rows);
        match.n_matched += n_matched;
    }
    return match;
}

[[noreturn]] void refuse_conflict(const MatchedIds& one, const MatchedIds& other) {
    const std::string first = excerpt(one.reading->column.name);
    const std::string file = one.reading->table.path.string();
    if (&one.reading->column == &other.reading->column) {
        throw InputError(fmt::format(
            "{0}: {1} could be the input's own column of that name or its index, which differ. For the "
            "column, give --id-column {1}; for the index, call the table's column obs_names.",
            file, first));
    }
    throw InputError(
        fmt::format("{}: the cell ids could be {} or {}, which differ. Name one with --id-column.", file,
                    first, excerpt(other.reading->column.name)));
}

/// The first reading that matches any cell, or a later one that agrees with it and matches more. One that
/// differs stops the command, unless the first is the column that the user named, or `cell_id`.
IdMatch match_readings(std::span<const IdReading> readings, std::span<const IdScope> scopes, bool is_named) {
    MatchedIds best;
    std::exception_ptr fault;
    for (const IdReading& reading : readings) {
        MatchedIds rival;
        try {
            rival = match_scopes(reading, scopes);
        } catch (const InputError&) {
            if (!fault) fault = std::current_exception();
            continue;
        }
        const auto agree = [](std::uint32_t a, std::uint32_t b) {
            return a == b || a == JoinedTable::no_row || b == JoinedTable::no_row;
        };
        if (best.reading && !std::ranges::equal(best.rows, rival.rows, agree)) {
            const MetadataColumn& column = best.reading->column;
            const bool is_standard = folded(column.name) == "cellid" && column.name != reading.column.name;
            if (!is_standard && !(is_named && &column == &reading.column)) refuse_conflict(best, rival);
        } else if (!best.reading || rival.n_matched > best.n_matched) {
            best = std::move(rival);
        }
    }
    if (best.n_matched == 0 && fault) std::rethrow_exception(fault);
    for (const IdScope& scope : scopes) {
        refuse_poor_match(*best.reading, scope,
                          std::span{best.rows}.subspan(scope.begin() - scopes.front().begin(),
                                                       scope.end() - scope.begin()));
    }
    return {best.reading->column.name, std::move(best.rows)};
}

std::vector<const MetadataColumn*> id_columns(const MetadataTable& table, const std::string& named) {
    std::vector<const MetadataColumn*> columns =
        named.empty() ? std::vector<const MetadataColumn*>{} : table.find(named);
    if (named.empty()) {
        for (const std::string_view name : roles::cell_id.usual_names)
            std::ranges::remove_copy_if(table.find(name), std::back_inserter(columns),
                                        [](const MetadataColumn* column) { return is_row_index(*column); });
    }
    if (!columns.empty()) return columns;
    throw InputError(
        fmt::format("there is no column {}. {}. Name the column of cell ids with --id-column: rows are never "
                    "matched by order.",
                    named.empty() ? "\"cell_id\" or the like" : excerpt(named), table.describe_columns()));
}

/// The inputs' own column that has the ids of `column`: its namesake, or for those of AtoMx the one that has
/// such.
JoinedColumn own_ids(const MetadataColumn& column, const JoinedTables& records) {
    if (records.of_cells.empty()) return {};
    const JoinedTable& own = records.of_cells.back();
    for (const MetadataColumn& other : own.table.columns) {
        if (has_atomx_ids(column) && has_atomx_ids(other)) return {&own, &other};
    }
    const auto namesakes = own.table.find(column.name);
    // An unnamed first column has no namesake: in the input's own table it is what R added.
    if (namesakes.empty() || has_atomx_ids(column) || namesakes[0]->name == MetadataTable::index_name)
        return {};
    if (namesakes[0]->fault) std::rethrow_exception(namesakes[0]->fault);
    return namesakes[0]->labels.codes.empty() ? JoinedColumn{} : JoinedColumn{&own, namesakes[0]};
}

MetadataColumn respelled_atomx_ids(const MetadataColumn& column) {
    LabelsBuilder ids;
    for (const std::uint32_t code : column.labels.codes)
        ids.add(from_atomx_id(column.labels.name(code)).value_or(""));
    return {column.name, std::move(ids).finish()};
}

std::vector<IdScope> scopes_of(const MetadataTable& table, const CohortColumns& named,
                               const JoinedTables& records) {
    const std::span inputs{records.inputs};
    std::vector<IdScope> scopes;
    for (const InputCells& input : inputs) scopes.push_back({{&input, 1}});
    if (const auto column = find_input_column(table, named, records)) {
        for (std::uint32_t row = 0; row < table.n_rows; ++row) {
            if (column->inputs[row] != JoinedTable::no_row) scopes[column->inputs[row]].rows.push_back(row);
        }
        return scopes;
    }
    for (IdScope& scope : scopes) {
        if (!whole_path(table.path).string().starts_with((whole_path(scope.inputs[0].given) / "").string()))
            continue;
        scope = whole_table(scope.inputs, table);
        return scopes;
    }
    return {whole_table(inputs, table)};
}

}  // namespace

IdMatch match_ids(const MetadataTable& table, const CohortColumns& named, const JoinedTables& records) {
    const auto is_number = [](const std::string& id) { return parse_number<std::uint64_t>(id).has_value(); };
    std::deque<MetadataColumn> derived;
    std::vector<IdReading> readings;
    for (const MetadataColumn* column : id_columns(table, named.cell_id)) {
        const JoinedColumn own = own_ids(*column, records);
        if (own) readings.push_back({table, *column, records, own});
        // Beside a column of ids, an index of numbers is what pandas left of the rows' places.
        if (!own || !std::ranges::all_of(records.ids, is_number))
            readings.push_back({table, *column, records});
        if (!own && has_atomx_ids(*column))
            readings.push_back({table, derived.emplace_back(respelled_atomx_ids(*column)), records});
    }
    if (auto pairs = paired_cosmx_ids(table);
        pairs && (named.cell_id.empty() || folded(named.cell_id) == "cellid"))
        readings.push_back({table, derived.emplace_back(*std::move(pairs)), records});
    return match_readings(readings, scopes_of(table, named, records), !named.cell_id.empty());
}

IdMatch match_own_ids(const MetadataTable& table, const std::string& id_column, const JoinedTables& records,
                      const InputCells& input) {
    std::vector<IdReading> readings;
    for (const MetadataColumn* column : id_columns(table, id_column))
        readings.push_back({table, *column, records});
    return match_readings(readings, std::array{whole_table({&input, 1}, table)}, !id_column.empty());
}

}  // namespace spide
