#include "study/tables/table_builder.hpp"

#include <algorithm>
#include <cmath>

namespace spide::study {
namespace {

/// A set of one number counts as that number, so that a sweep of `sigma` has a numeric axis.
std::optional<double> as_number(const std::optional<Value>& value) {
    if (!value) return NAN;
    if (const auto* number = std::get_if<double>(&*value)) return *number;
    const auto* numbers = std::get_if<std::vector<double>>(&*value);
    return numbers && numbers->size() == 1 ? std::optional(numbers->front()) : std::nullopt;
}

bool is_integer_parameter(std::string_view name) {
    return std::ranges::any_of(domains(), [&](const Domain* domain) {
        const Parameter* parameter = find_parameter(domain->data, name);
        if (!parameter) parameter = find_parameter(domain->options, name);
        return parameter && parameter->type == ValueType::integer;
    });
}

}  // namespace

TableBuilder::TableBuilder(std::vector<std::string> key_names, std::vector<Column> value_columns)
    : key_names_(std::move(key_names)), value_columns_(std::move(value_columns)) {}

void TableBuilder::add_rows(KeyValues keys, std::size_t n_rows) {
    if (n_rows > 0) runs_.push_back({std::move(keys), n_rows});
}

Column TableBuilder::key_column(std::size_t key) const {
    const auto column_of = [&](auto convert) {
        std::vector<decltype(convert(std::nullopt))> values;
        for (const Run& run : runs_) values.insert(values.end(), run.n_rows, convert(run.keys[key]));
        return Column{key_names_[key], std::move(values)};
    };
    using KeyValue = std::optional<Value>;
    bool whole = is_integer_parameter(key_names_[key]);
    for (const Run& run : runs_) {
        const std::optional<double> number = as_number(run.keys[key]);
        if (!number) return column_of([](const KeyValue& value) { return value ? to_text(*value) : ""; });
        whole = whole && *number == std::floor(*number);
    }
    const auto number = [](const KeyValue& value) { return as_number(value).value_or(NAN); };
    if (!whole) return column_of(number);
    return column_of([&](const KeyValue& value) { return static_cast<std::int64_t>(number(value)); });
}

Table TableBuilder::finish(std::string_view name) && {
    Table table{std::string(name), {}};
    for (std::size_t key = 0; key < key_names_.size(); ++key) {
        Column& column = table.columns.emplace_back(key_column(key));
        // Such as n_genes, which is asked for before the filter and counted after it.
        if (std::ranges::count(value_columns_, column.name, &Column::name) > 0) column.name += ".set";
    }
    std::ranges::move(value_columns_, std::back_inserter(table.columns));
    return table;
}

}  // namespace spide::study
