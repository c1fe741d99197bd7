#include "io/table/metadata_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "spide/error.hpp"
#include "spide/io/csv.hpp"

namespace spide {

std::string MetadataTable::row_name(std::size_t row) const {
    const auto part = parts.empty() ? parts.end() : std::prev(parts.upper_bound(row));
    const std::string file = parts.empty() ? "" : part->second.string() + ", ";
    if (!lines.empty() && lines[row] > 0) return fmt::format("{}line {}", file, lines[row]);
    return fmt::format("{}row {}", file, row + 1 - (parts.empty() ? 0 : part->first));
}

void MetadataTable::fail(std::size_t row, std::string_view message) const {
    throw InputError(
        fmt::format("{}{}: {}", parts.empty() ? path.string() + ", " : "", row_name(row), message));
}

std::vector<const MetadataColumn*> MetadataTable::find(std::string_view name) const {
    const std::string key = folded(name);
    std::vector<const MetadataColumn*> exact;
    std::vector<const MetadataColumn*> alike;
    for (const MetadataColumn& column : columns) {
        if (column.name == name) exact.push_back(&column);
        if (folded(column.name) == key) alike.push_back(&column);
    }
    return exact.empty() ? alike : exact;
}

std::vector<std::string> MetadataTable::names() const {
    std::vector<std::string> all(columns.size());
    std::ranges::transform(columns, all.begin(), &MetadataColumn::name);
    return all;
}

std::string MetadataTable::describe_columns() const {
    if (columns.empty()) return path.string() + " has no columns";
    return fmt::format("{} has the columns {}", path.string(), listed(names()));
}

MetadataTable read_table(const std::filesystem::path& path, const WantedColumns& wanted) {
    constexpr std::size_t max_wanted = 256;
    std::vector<std::string_view> likely(wanted.labels.begin(), wanted.labels.end());
    likely.insert(likely.end(), wanted.numbers.begin(), wanted.numbers.end());
    auto csv = CsvReader::with_likely_columns(path, likely);

    MetadataTable table{path};
    std::vector<std::pair<std::size_t, LabelsBuilder>> labels;
    std::map<std::size_t, LabelsBuilder> blocks;
    std::vector<std::size_t> numbers;
    for (const std::string& name : csv.header()) {
        const std::size_t i = table.columns.size();
        table.columns.push_back({i == 0 && name.empty() ? std::string(MetadataTable::index_name) : name});
        if (i == 0 || (i == 1 && name == "X") || wanted.labels.contains(folded(name))) {
            labels.emplace_back(i, LabelsBuilder{});
        } else if (blocks.size() < max_wanted) {
            blocks.try_emplace(i);
        }
        if (wanted.numbers.contains(folded(name))) numbers.push_back(i);
    }
    if (labels.size() + numbers.size() > max_wanted)
        csv.fail("the header repeats its names many times. Give each column its own.");

    while (csv.next()) {
        if (table.lines.size() == max_cells)
            csv.fail(fmt::format("the limit is {} rows. Keep fewer.", max_cells));
        table.lines.push_back(csv.line());
        for (auto& [i, builder] : labels) builder.add(csv.text(i));
        for (auto& [i, builder] : blocks) builder.add(csv.text(i));
        std::erase_if(blocks, [&](const auto& column) {
            return !comes_in_blocks(column.second.n_changes(), table.lines.size());
        });
        for (const std::size_t i : numbers) {
            MetadataColumn& column = table.columns[i];
            try {
                if (!column.fault) column.numbers.push_back(csv.number_or_nan(i));
            } catch (const InputError&) {
                column.fault = std::current_exception();
            }
        }
    }
    if (table.lines.empty()) csv.fail("there is no row below this header. Is this the right file?");
    for (auto& [i, builder] : labels) table.columns[i].labels = std::move(builder).finish();
    for (auto& [i, builder] : blocks) table.columns[i].labels = std::move(builder).finish();
    table.n_rows = table.lines.size();
    table.ends_in_mid_line = csv.ends_in_mid_line();
    return table;
}

}  // namespace spide
