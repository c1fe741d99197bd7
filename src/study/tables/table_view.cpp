#include "spide/study/table_view.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace spide {

TableView::TableView(std::span<const Table> tables, std::string_view name) {
    const auto found = std::ranges::find(tables, name, &Table::name);
    if (found != tables.end()) columns_ = found->columns;
}

std::size_t TableView::n_rows() const {
    if (columns_.empty()) return 0;
    return std::visit([](const auto& values) { return values.size(); }, columns_.front().values);
}

bool TableView::has(std::string_view column) const {
    return find(column) != nullptr;
}

std::string TableView::text(std::size_t row, std::string_view column) const {
    const Column* found = find(column);
    if (!found) return {};
    return std::visit([&](const auto& values) { return fmt::format("{}", values.at(row)); }, found->values);
}

double TableView::number(std::size_t row, std::string_view column) const {
    const Column* found = find(column);
    if (!found) return NAN;
    if (const auto* numbers = std::get_if<std::vector<double>>(&found->values)) return numbers->at(row);
    const auto* integers = std::get_if<std::vector<std::int64_t>>(&found->values);
    return integers ? static_cast<double>(integers->at(row)) : NAN;
}

std::vector<std::size_t> TableView::rows_where(const Filter& filter) const {
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < n_rows(); ++row) {
        const auto holds = [&](const auto& wanted) { return text(row, wanted.first) == wanted.second; };
        if (std::ranges::all_of(filter, holds)) rows.push_back(row);
    }
    return rows;
}

const Column* TableView::find(std::string_view column) const {
    const auto found = std::ranges::find(columns_, column, &Column::name);
    return found == columns_.end() ? nullptr : &*found;
}

}  // namespace spide
