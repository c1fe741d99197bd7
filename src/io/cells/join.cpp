#include "io/cells/join.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "io/cells/join_samples.hpp"
#include "io/cells/match_ids.hpp"
#include "io/cells/table_keys.hpp"
#include "io/counts/unread_formats.hpp"
#include "io/table/column_roles.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// Tables that are about different cells, and so make one.
struct TableStack {
    explicit TableStack(std::size_t n_cells) : rows(n_cells, JoinedTable::no_row) {}

    [[nodiscard]] bool has_room_for(const IdMatch& match) const {
        for (std::size_t cell = 0; cell < rows.size(); ++cell) {
            if (rows[cell] != JoinedTable::no_row && match.rows[cell] != JoinedTable::no_row) return false;
        }
        return true;
    }

    /// `own_rows` are those of the cells from `first` on.
    void add(MetadataTable table, std::span<const std::uint32_t> own_rows, std::size_t first = 0) {
        if (n_rows + table.n_rows > max_cells)
            table.fail(0, fmt::format("the tables may have {} rows in all. Keep fewer.", max_cells));
        for (std::size_t i = 0; i < own_rows.size(); ++i) {
            if (own_rows[i] != JoinedTable::no_row)
                rows[first + i] = static_cast<std::uint32_t>(n_rows + own_rows[i]);
        }
        n_rows += table.n_rows;
        tables.push_back(std::move(table));
    }

    [[nodiscard]] JoinedTable finish() && { return {stack_tables(std::move(tables)), std::move(rows)}; }

    std::vector<MetadataTable> tables;
    std::vector<std::uint32_t> rows;
    std::size_t n_rows = 0;
};

JoinedTables line_up(std::span<CountSource> sources, std::span<const InputFiles> files) {
    JoinedTables records;
    LabelList names;
    for (std::uint32_t i = 0; i < sources.size(); ++i) {
        CountSource& source = sources[i];
        const std::size_t begin = records.n_cells();
        for (const std::string& id : std::exchange(source.cell_ids, {}))
            records.ids.push_back(plain_label(id));
        if (records.n_cells() > max_cells)
            throw InputError(fmt::format("{}: the inputs may have {} cells in all. Keep fewer.",
                                         files[i].given.string(), max_cells));
        records.inputs.push_back(
            {source.about.name, files[i].given, source.cell_id_file, begin, records.n_cells()});
        records.of_inputs.rows.resize(records.n_cells(), i);
        names.levels.push_back(source.about.name);
        names.codes.push_back(i);
    }
    records.of_inputs.table = {"the inputs", {{"input", std::move(names)}}, sources.size()};
    return records;
}

void join_own_tables(std::span<CountSource> sources, JoinedTables& records) {
    TableStack stack(records.n_cells());
    for (std::size_t i = 0; i < sources.size(); ++i) {
        const InputCells& input = records.inputs[i];
        const std::size_t n_cells = input.end - input.begin;
        MetadataTable table =
            std::exchange(sources[i].table, {}).value_or(MetadataTable{input.given, {}, n_cells});
        std::vector<std::uint32_t> rows(n_cells);
        std::iota(rows.begin(), rows.end(), 0);
        if (const auto& id_column = sources[i].table_ids) {
            IdMatch match = match_own_ids(table, *id_column, records, input);
            rows = std::move(match.rows);
            records.id_column = match.column;
        }
        stack.add(std::move(table), rows, input.begin);
    }
    records.of_cells.push_back(std::move(stack).finish());
}

void join_user_tables(std::vector<MetadataTable> tables, const CohortColumns& named, JoinedTables& records) {
    std::vector<TableStack> stacks;
    for (MetadataTable& table : tables) {
        const IdMatch match = match_ids(table, named, records);
        if (stacks.empty()) records.id_column = match.column;
        auto stack =
            std::ranges::find_if(stacks, [&](const TableStack& other) { return other.has_room_for(match); });
        if (stack == stacks.end()) stack = stacks.emplace(stack, records.n_cells());
        stack->add(std::move(table), match.rows);
    }
    for (; !stacks.empty(); stacks.pop_back()) records.of_cells.push_front(std::move(stacks.back()).finish());
}

/// Several tables may list the same cells that the matrix lacks, so only the one with most counts.
void add_unmatched_rows(JoinedTables& records) {
    JoinedTable* fullest = nullptr;
    std::vector<std::uint32_t> most;
    for (JoinedTable& joined : records.of_cells) {
        std::vector<std::uint32_t> spare = spare_rows(joined.rows, joined.table.n_rows);
        if (spare.size() > most.size()) std::tie(fullest, most) = std::pair{&joined, std::move(spare)};
    }
    if (fullest) fullest->rows.insert(fullest->rows.end(), most.begin(), most.end());
    records.size = records.n_cells() + most.size();
    for (JoinedTable& joined : records.of_cells) joined.rows.resize(records.size, JoinedTable::no_row);
    records.of_inputs.rows.resize(records.size, JoinedTable::no_row);
    records.without_sample_row.resize(records.size);
}

}  // namespace

UserTables read_user_tables(const CohortReadOptions& options) {
    const auto read = [wanted = wanted_columns(options)](const std::filesystem::path& path) {
        refuse_binary_table(path);
        return read_table(path, wanted);
    };
    UserTables tables;
    std::ranges::transform(options.cells, std::back_inserter(tables.cells), read);
    if (!options.samples.empty()) tables.samples = read(options.samples);
    return tables;
}

JoinedTables join_tables(std::span<CountSource> sources, std::span<const InputFiles> files, UserTables tables,
                         const CohortColumns& named) {
    const auto has_table = [](const CountSource& source) { return source.table.has_value(); };
    if (const auto bare = std::ranges::find_if_not(sources, has_table);
        bare != sources.end() && tables.cells.empty()) {
        throw InputError(
            fmt::format("{}: nothing says where its {} cells lie, nor their samples and types. Give a table "
                        "of them with --cells FILE, with ids such as {}.",
                        bare->cell_id_file.string(), bare->cell_ids.size(), excerpt(bare->cell_ids.front())));
    }
    JoinedTables records = line_up(sources, files);
    if (std::ranges::any_of(sources, has_table)) join_own_tables(sources, records);
    join_user_tables(std::move(tables.cells), named, records);
    add_unmatched_rows(records);
    if (tables.samples) join_samples(*std::move(tables.samples), named, records);
    return records;
}

}  // namespace spide
