#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/table/metadata_table.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

/// The one column that is called so, if there is one that is not some other's exact namesake.
MetadataColumn* counterpart(MetadataTable& table, const std::string& name,
                            const std::set<std::string>& taken) {
    const auto found = table.find(name);
    if (found.empty() || (found[0]->name != name && taken.contains(found[0]->name))) return nullptr;
    return &table.columns[static_cast<std::size_t>(found[0] - table.columns.data())];
}

MetadataColumn stack_column(const std::string& name, std::vector<MetadataTable>& tables,
                            const std::set<std::string>& names, std::size_t n_rows) {
    MetadataColumn stacked{name};
    LabelsBuilder builder;
    bool has_labels = true;
    bool has_numbers = true;
    for (std::size_t first = 0; MetadataTable & table : tables) {
        first += table.n_rows;
        MetadataColumn* own = counterpart(table, name, names);
        if (!own) {
            stacked.absent_from = table.path;
            for (std::size_t row = 0; row < table.n_rows; ++row) builder.add_code(LabelList::missing);
            if (has_numbers) stacked.numbers.resize(first, NAN);
            continue;
        }
        if (own->fault) stacked.fault = own->fault;
        has_labels = has_labels && !own->labels.codes.empty();
        has_numbers = has_numbers && !own->numbers.empty();
        if (has_numbers)
            stacked.numbers.insert(stacked.numbers.end(), own->numbers.begin(), own->numbers.end());
        if (!has_labels) continue;
        std::vector<std::uint32_t> recoded;
        for (const std::string& level : own->labels.levels) recoded.push_back(builder.code_of(level));
        for (const std::uint32_t code : own->labels.codes)
            builder.add_code(code == LabelList::missing ? code : recoded[code]);
    }
    if (has_labels) stacked.labels = std::move(builder).finish();
    if (stacked.numbers.size() != n_rows) stacked.numbers = {};
    return stacked;
}

}  // namespace

MetadataTable stack_tables(std::vector<MetadataTable> tables) {
    if (tables.size() == 1) return std::move(tables.front());
    MetadataTable stack{tables.front().path};
    for (const MetadataTable& table : tables) {
        stack.parts[stack.n_rows] = table.path;
        stack.lines.insert(stack.lines.end(), table.lines.begin(), table.lines.end());
        stack.lines.resize(stack.n_rows += table.n_rows);
    }
    std::set<std::string> names;
    std::vector<std::string> order;
    for (MetadataTable& table : tables) {
        std::set<const MetadataColumn*> known;
        for (const std::string& name : order) known.insert(counterpart(table, name, names));
        for (MetadataColumn& column : table.columns) {
            if (!known.contains(&column) && names.insert(column.name).second) {
                order.push_back(column.name);
            } else if (MetadataColumn* first = counterpart(table, column.name, names); first != &column) {
                first->fault = std::make_exception_ptr(
                    InputError(fmt::format("{}: two columns are called {}. Rename or remove one.",
                                           table.path.string(), excerpt(column.name))));
            }
        }
    }
    for (const std::string& name : order)
        stack.columns.push_back(stack_column(name, tables, names, stack.n_rows));
    return stack;
}

}  // namespace spide
