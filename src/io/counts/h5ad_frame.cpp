#include "io/counts/h5ad_frame.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/text/parse_number.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {
namespace {

using Kind = Hdf5Node::Kind;

/// R writes a missing integer as the lowest that its type can hold.
bool is_r_missing(const Hdf5Node& dataset, double value) {
    return dataset.kind() == Kind::signed_integer && (value == -0x1p31 || value == -0x1p63);
}

void check_length(const Hdf5Node& node, std::size_t length, std::size_t expected) {
    if (length != expected) node.fail_damaged(fmt::format("it has {} values, not {}", length, expected));
}

template <class T, class Spell>
std::vector<std::string> spell_all(const Hdf5Node& dataset, std::size_t limit, const Spell& spell) {
    const std::vector<T> numbers = dataset.numbers<T>(limit);
    std::vector<std::string> texts(numbers.size());
    std::ranges::transform(numbers, texts.begin(), spell);
    return texts;
}

std::vector<std::string> plain_texts(const Hdf5Node& dataset, std::size_t limit) {
    const auto spell = [](auto number) { return fmt::to_string(number); };
    switch (dataset.kind()) {
        case Kind::text:
            return dataset.texts(limit);
        case Kind::boolean:
            return spell_all<std::int64_t>(dataset, limit,
                                           [](auto value) { return value ? "True" : "False"; });
        case Kind::signed_integer:
            return spell_all<std::int64_t>(dataset, limit, [&](std::int64_t value) {
                return is_r_missing(dataset, static_cast<double>(value)) ? "" : spell(value);
            });
        case Kind::unsigned_integer:
            return spell_all<std::uint64_t>(dataset, limit, spell);
        case Kind::real:
            return spell_all<double>(dataset, limit, [&](double value) {
                if (std::isnan(value)) return std::string{};
                return dataset.value_bytes() == sizeof(float) ? spell(static_cast<float>(value))
                                                              : spell(value);
            });
        default:
            dataset.fail("it holds neither text nor numbers. Choose another column, or save it as text.");
    }
}

/// `read(dataset)` for a plain array. A nullable one is a group, whose mask says where `missing` belongs.
template <class Read, class Value>
auto read_nullable(const Hdf5Node& node, const Read& read, const Value& missing) {
    if (!node.is_group()) return read(node);
    const auto mask_node = node.find("mask");
    if (!mask_node)
        node.fail("its encoding is not known. Choose another column, or save it as a categorical.");
    auto values = read(node.at("values"));
    check_length(*mask_node, mask_node->length(), values.size());
    const auto mask = mask_node->numbers<std::int64_t>(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        if (mask[i] != 0) values[i] = missing;
    }
    return values;
}

std::vector<std::string> array_texts(const Hdf5Node& node, std::size_t limit) {
    return read_nullable(
        node, [&](const Hdf5Node& values) { return plain_texts(values, limit); }, "");
}

struct Categorical {
    std::vector<std::string> categories;
    std::vector<std::int64_t> codes;  ///< Into `categories`, or -1.
};

/// AnnData 0.7 keeps the categories of all columns in one group. So does SeuratDisk, which leaves out the
/// attribute that points there.
std::optional<Hdf5Node> categories_of(const Hdf5Node& frame, const std::string& name) {
    const Hdf5Node column = frame.at(name);
    if (column.is_group())
        return column.find("codes") ? std::optional{column.at("categories")} : std::nullopt;
    if (column.has_attribute("categories")) return frame.at("__categories/" + name);
    return column.is_numeric() ? frame.find("__categories/" + name) : std::nullopt;
}

std::optional<Categorical> read_categorical(const Hdf5Node& frame, const std::string& name,
                                            std::size_t limit) {
    const auto categories = categories_of(frame, name);
    if (!categories) return std::nullopt;
    const Hdf5Node column = frame.at(name);
    const Hdf5Node codes = column.is_group() ? column.at("codes") : column;
    if (codes.kind() == Kind::real) codes.fail_damaged("its codes are not integers");
    Categorical result{array_texts(*categories, max_cells), codes.numbers<std::int64_t>(limit)};
    for (std::int64_t& code : result.codes) {
        if (is_r_missing(codes, static_cast<double>(code))) code = -1;
        if (code < -1 || code >= std::ssize(result.categories))
            codes.fail_damaged(
                fmt::format("it has code {} but {} categories", code, result.categories.size()));
    }
    return result;
}

}  // namespace

std::vector<std::string> column_names(const Hdf5Node& frame) {
    return frame.text_attribute("column-order");
}

std::vector<std::string> read_index(const Hdf5Node& frame, std::size_t limit) {
    if (!frame.is_group()) {
        frame.fail(
            "it has the layout of AnnData before 0.7, which is not read. Convert the file in Python: "
            "anndata.read_h5ad(\"old.h5ad\").write_h5ad(\"new.h5ad\").");
    }
    const auto names = frame.text_attribute("_index");
    const std::string name = names.empty() ? "_index" : names.front();
    const auto categorical = read_categorical(frame, name, limit);
    if (!categorical) return array_texts(frame.at(name), limit);
    std::vector<std::string> index(categorical->codes.size());
    std::ranges::transform(categorical->codes, index.begin(), [&](std::int64_t code) {
        return code < 0 ? "" : categorical->categories[static_cast<std::size_t>(code)];
    });
    return index;
}

LabelList read_labels(const Hdf5Node& frame, const std::string& name, std::size_t n_rows) {
    LabelsBuilder builder;
    if (const auto categorical = read_categorical(frame, name, n_rows)) {
        std::vector<std::uint32_t> recoded{LabelList::missing};
        for (const std::string& category : categorical->categories)
            recoded.push_back(builder.code_of(category));
        for (const std::int64_t code : categorical->codes)
            builder.add_code(recoded[static_cast<std::size_t>(code + 1)]);
    } else {
        for (const std::string& text : array_texts(frame.at(name), n_rows)) builder.add(text);
    }
    LabelList labels = std::move(builder).finish();
    check_length(frame.at(name), labels.codes.size(), n_rows);
    return labels;
}

LabelList read_blocks(const Hdf5Node& frame, const std::string& name, std::size_t n_rows) {
    const Hdf5Node column = frame.at(name);
    const Hdf5Node values = column.is_group() ? column.at(column.find("codes") ? "codes" : "values") : column;
    const auto has_blocks = [](const auto& items) {
        std::size_t n_changes = 0;
        for (std::size_t row = 1; row < items.size(); ++row) n_changes += items[row] != items[row - 1];
        return comes_in_blocks(n_changes, items.size());
    };
    // Most columns show in their first rows that they have none.
    const std::size_t n_first = std::min<std::size_t>(values.length(), 4096);
    std::vector<double> numbers;
    if (values.is_numeric()) values.read({{}, {n_first, 1}}, numbers);
    if (!(values.is_numeric() ? has_blocks(numbers) : has_blocks(values.first_texts(n_first)))) return {};
    LabelList labels = read_labels(frame, name, n_rows);
    return has_blocks(labels.codes) ? std::move(labels) : LabelList{};
}

std::vector<double> read_numbers(const Hdf5Node& frame, const std::string& name, std::size_t n_rows) {
    const Hdf5Node column = frame.at(name);
    const auto values = column.is_group() ? column.find("values") : column;
    if (values && values->is_numeric() && !categories_of(frame, name)) {
        check_length(*values, values->length(), n_rows);
        auto numbers = read_nullable(
            column, [&](const Hdf5Node& node) { return node.numbers<double>(n_rows); }, NAN);
        std::ranges::replace_if(
            numbers, [&](double value) { return is_r_missing(*values, value); }, NAN);
        return numbers;
    }
    const LabelList labels = read_labels(frame, name, n_rows);
    std::vector<double> numbers(n_rows, NAN);
    for (std::size_t row = 0; row < n_rows; ++row) {
        const std::string_view text = labels.name(labels.codes[row]);
        if (text.empty()) continue;
        const auto number = parse_number<double>(text);
        if (!number)
            column.fail(fmt::format("row {} holds {}. Choose a column of numbers.", row + 1, excerpt(text)));
        numbers[row] = *number;
    }
    return numbers;
}

}  // namespace spide
