#include "io/cells/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "io/cells/column_choice.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

constexpr std::uint32_t no_row = JoinedTable::no_row;

/// Whether the column only numbers the rows, from 0 or from 1. To join by it would be to join by order.
bool counts_rows(const MetadataColumn& column) {
    const auto& [levels, codes] = column.labels;
    if (levels.size() != codes.size()) return false;
    const std::size_t first = levels.front() == "0" ? 0 : 1;
    for (std::size_t row = 0; row < levels.size(); ++row) {
        if (levels[row] != std::to_string(first + row)) return false;
    }
    return true;
}

bool is_row_index(const MetadataColumn& column) {
    const std::string name = folded(column.name);
    return (name == "index" || name == "unnamed:0" || name == "id") && counts_rows(column);
}

/// The first row of each level of a column of keys.
std::vector<std::uint32_t> first_rows(const LabelList& keys) {
    std::vector<std::uint32_t> rows(keys.levels.size());
    for (auto row = static_cast<std::uint32_t>(keys.codes.size()); row-- > 0;) {
        if (keys.codes[row] != LabelList::missing) rows[keys.codes[row]] = row;
    }
    return rows;
}

void refuse_repeated_keys(const MetadataTable& table, const MetadataColumn& key, std::string_view unit) {
    const auto rows = first_rows(key.labels);
    for (std::size_t row = 0; row < table.n_rows; ++row) {
        const std::uint32_t code = key.labels.codes[row];
        if (code == LabelList::missing || rows[code] == row) continue;
        table.fail(row,
                   fmt::format("{} {} is also on {}. Keep one row for each {}, with an id of its own.",
                               key.name, excerpt(key.labels.levels[code]), table.row_name(rows[code]), unit));
    }
}

/// One way to match the table of cells with the matrix.
struct Match {
    const MetadataColumn* column = nullptr;
    std::vector<std::uint32_t> rows = {};  ///< For each cell of the matrix.
    std::size_t n_matched = 0;             ///< The different rows among them.
};

/// `id_of(cell)` is a plain label.
template <class IdOf>
Match match(const MetadataColumn& column, std::size_t n_cells, const IdOf& id_of) {
    const auto& levels = column.labels.levels;
    const auto rows = first_rows(column.labels);
    std::unordered_map<std::string_view, std::size_t> codes;
    std::vector<bool> matched(levels.size());
    Match result{&column, std::vector<std::uint32_t>(n_cells, no_row)};
    for (std::size_t cell = 0, code = 0; cell < n_cells; ++cell) {
        const auto id = id_of(cell);
        // Most tables are in the matrix's order, and need no search.
        if (code >= levels.size() || levels[code] != id) {
            for (std::size_t i = codes.size(); i < levels.size(); ++i) codes.emplace(levels[i], i);
            const auto found = codes.find(id);
            if (found == codes.end()) continue;
            code = found->second;
        }
        result.rows[cell] = rows[code];
        result.n_matched += !matched[code];
        matched[code++] = true;
    }
    return result;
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

/// The match that finds most cells. An .h5ad's ids are its index, or a column of obs named as in the table.
Match best_match(const MetadataTable& table, const CountSource& source, const std::string& named) {
    const std::size_t n_cells = source.cell_ids.size();
    Match best;
    const auto consider = [&](Match rival) {
        if (best.column && rival.column != best.column && rival.n_matched == best.n_matched &&
            rival.rows != best.rows &&
            (folded(best.column->name) != "cellid" || rival.column->name == best.column->name)) {
            throw InputError(
                fmt::format("{}: the cell ids could be {} or {}, which differ. Name one with --id-column.",
                            table.path.string(), excerpt(best.column->name), excerpt(rival.column->name)));
        }
        if (!best.column || rival.n_matched > best.n_matched) best = std::move(rival);
    };
    for (const MetadataColumn* column : id_columns(table, named)) {
        for (const MetadataColumn* own :
             source.obs ? source.obs->find(column->name) : std::vector<const MetadataColumn*>{}) {
            if (own->labels.codes.empty()) continue;
            consider(match(*column, n_cells,
                           [&](std::size_t cell) { return own->labels.name(own->labels.codes[cell]); }));
        }
        consider(
            match(*column, n_cells, [&](std::size_t cell) { return plain_label(source.cell_ids[cell]); }));
    }
    return best;
}

/// Either side may have cells that the other lacks. But if both have many, the ids are not the same kind.
void refuse_poor_match(const MetadataTable& table, const CountSource& source, const Match& found,
                       const std::vector<bool>& used) {
    const auto& ids = source.cell_ids;
    const auto cell = static_cast<std::size_t>(std::ranges::find(found.rows, no_row) - found.rows.begin());
    const auto row = static_cast<std::size_t>(std::find(used.begin(), used.end(), false) - used.begin());
    if (cell == ids.size() || row == used.size()) return;
    const LabelList& labels = found.column->labels;
    const bool shifted =
        ids[cell] == "0" && std::ranges::count(labels.levels, std::to_string(ids.size())) > 0;
    if (!shifted && 2 * found.n_matched > std::min(ids.size(), table.n_rows)) return;
    table.fail(
        row,
        fmt::format("{} {} is not in {}, whose cell {} is not in the table. {}. Make the ids the same, or "
                    "name another column with --id-column.",
                    found.column->name, excerpt(labels.name(labels.codes[row])),
                    source.cell_id_file.filename().string(), excerpt(ids[cell]),
                    shifted ? "One counts from 0 and the other from 1"
                            : fmt::format("Only {} of the {} rows match one of the {} cells", found.n_matched,
                                          table.n_rows, ids.size())));
}

void join_cells(MetadataTable table, const CountSource& source, const std::string& named,
                JoinedTables& records) {
    Match found = best_match(table, source, named);
    refuse_repeated_keys(table, *found.column, "cell");
    std::vector<bool> used(table.n_rows);
    for (std::size_t cell = 0; cell < records.n_cells; ++cell) {
        const std::uint32_t row = found.rows[cell];
        if (row == no_row) continue;
        if (used[row]) {
            throw InputError(
                fmt::format("{}: cell {}, {}, has the id of an earlier one, so it cannot be joined to {}. "
                            "Make the ids unique.",
                            source.cell_id_file.string(), cell + 1, excerpt(source.cell_ids[cell]),
                            table.path.filename().string()));
        }
        used[row] = true;
    }
    refuse_poor_match(table, source, found, used);
    for (std::uint32_t row = 0; row < table.n_rows; ++row) {
        if (!used[row]) found.rows.push_back(row);
    }
    records.size = found.rows.size();
    records.id_column = found.column->name;
    records.cells = {std::move(table), std::move(found.rows)};
}

/// A column of cells, and the column of the table of samples that has the same values.
struct Keys {
    JoinedColumn of_cells;
    const MetadataColumn* of_samples = nullptr;
};

/// A name that both have is best. It may be that of the sections, if the table has a row for each of those.
Keys choose_keys(const MetadataTable& table, const JoinedTables& records, const CohortColumns& named) {
    std::vector<std::string_view> names{named.sample, named.section};
    for (const Role* role : {&roles::sample, &roles::section})
        names.insert(names.end(), role->usual_names.begin(), role->usual_names.end());
    std::erase_if(names, [](std::string_view name) { return name.empty() || name == no_column; });
    ColumnChoice choice(records, named);
    Keys fallback;
    for (const std::string_view name : names) {
        const auto columns = table.find(name);
        const auto fields = choice.find(name);
        if (columns.empty()) continue;
        const Keys keys{fields.empty() ? JoinedColumn{} : fields.front(), columns.front()};
        const LabelList& labels = keys.of_samples->labels;
        const auto n_filled =
            table.n_rows - static_cast<std::size_t>(std::ranges::count(labels.codes, LabelList::missing));
        if (keys.of_cells && labels.levels.size() == n_filled) return keys;
        if (!fallback.of_samples || (keys.of_cells && !fallback.of_cells)) fallback = keys;
    }
    if (!fallback.of_cells) fallback.of_cells = choice.required(roles::sample);
    if (!fallback.of_samples && is_row_index(table.columns.front())) {
        throw InputError(
            fmt::format("{}. Call the column that names the samples {}: rows are never matched by order.",
                        table.describe_columns(), excerpt(fallback.of_cells.column->name)));
    }
    if (!fallback.of_samples) fallback.of_samples = &table.columns.front();
    return fallback;
}

void join_samples(MetadataTable table, const CohortColumns& named, JoinedTables& records) {
    const auto [key, column] = choose_keys(table, records, named);
    refuse_repeated_keys(table, *column, "sample");
    std::unordered_map<std::string, std::uint32_t> row_of_name;
    for (const std::uint32_t row : first_rows(column->labels)) {
        const std::string_view name = column->labels.name(column->labels.codes[row]);
        if (!row_of_name.emplace(likeness(name), row).second)
            table.fail(
                row,
                fmt::format("{} differs only in letter case or the like from an earlier sample. Rename one.",
                            excerpt(name)));
    }
    std::vector<std::uint32_t> row_of_level(key.n_levels(), no_row);
    for (std::uint32_t code = 0; code < row_of_level.size(); ++code) {
        if (const auto found = row_of_name.find(likeness(key.level(code))); found != row_of_name.end())
            row_of_level[code] = found->second;
    }

    std::vector<std::uint32_t> rows(records.size, no_row);
    std::vector<bool> used(table.n_rows);
    std::uint32_t unmatched = LabelList::missing;
    for (std::size_t record = 0; record < records.size; ++record) {
        const std::uint32_t code = key.code(record);
        if (code == LabelList::missing) continue;
        rows[record] = row_of_level[code];
        records.without_sample_row[record] = rows[record] == no_row;
        if (rows[record] != no_row) used[rows[record]] = true;
        if (rows[record] == no_row && record < records.n_cells && unmatched == LabelList::missing)
            unmatched = code;
    }
    // A sample without a row is left out. But beside a row without cells, one of the two is probably
    // misspelt.
    const auto spare = static_cast<std::size_t>(std::find(used.begin(), used.end(), false) - used.begin());
    if (unmatched != LabelList::missing && spare != used.size()) {
        table.fail(spare,
                   fmt::format("no cell has {} {}, while {} {} has no row. Spell them alike or, to leave a "
                               "sample out, give it a row with no condition.",
                               column->name, excerpt(column->labels.name(column->labels.codes[spare])),
                               key.column->name, excerpt(key.level(unmatched))));
    }
    records.samples = {std::move(table), std::move(rows)};
}

}  // namespace

JoinedTables join_tables(CountSource& source, const CohortReadOptions& options) {
    const CohortColumns named = named_columns(options);
    const WantedColumns wanted = wanted_columns(options);
    const std::filesystem::path cells = options.cells.empty() ? source.default_cells : options.cells;
    JoinedTables records;
    records.size = records.n_cells = source.cell_ids.size();
    if (!cells.empty()) {
        join_cells(read_table(cells, wanted), source, named.cell_id, records);
    } else if (!source.obs) {
        throw InputError(fmt::format(
            "{}: nothing says where its {} cells lie, nor their samples and types. Give a table of them with "
            "--cells FILE, with ids such as {}.",
            source.cell_id_file.string(), records.n_cells, excerpt(source.cell_ids.front())));
    }
    if (source.obs) {
        std::vector<std::uint32_t> rows(records.n_cells);
        std::iota(rows.begin(), rows.end(), 0);
        rows.resize(records.size, no_row);
        records.obs = {*std::move(source.obs), std::move(rows)};
    }
    records.without_sample_row.resize(records.size);
    if (!options.samples.empty()) join_samples(read_table(options.samples, wanted), named, records);
    return records;
}

}  // namespace spide
