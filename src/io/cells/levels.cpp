#include "io/cells/levels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "io/text/parse_number.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"

namespace spide {

void fail_column(JoinedColumn field, std::string_view message) {
    throw InputError(fmt::format("{}: the column {} {}", field.source->table.path.string(),
                                 excerpt(field.column->name), message));
}

std::vector<std::uint32_t> levels_in_use(JoinedColumn field, Records cells) {
    std::vector<bool> seen(field.n_levels());
    std::map<std::string, std::uint32_t> by_name;
    for (const std::uint32_t cell : cells) {
        const std::uint32_t code = field.code(cell);
        if (code == LabelList::missing || seen[code]) continue;
        seen[code] = true;
        const auto [earlier, is_new] = by_name.emplace(likeness(field.level(code)), code);
        if (is_new) continue;
        field.fail(cell, fmt::format("{} {} differs only in letter case or the like from {}. Spell them "
                                     "alike, or rename one.",
                                     field.column->name, excerpt(field.level(code)),
                                     excerpt(field.level(earlier->second))));
    }
    std::vector<std::uint32_t> codes;
    codes.reserve(by_name.size());
    for (const auto& entry : by_name) codes.push_back(entry.second);
    return codes;
}

std::vector<std::string> level_names(JoinedColumn field, std::span<const std::uint32_t> codes) {
    std::vector<std::string> names(codes.size());
    std::ranges::transform(codes, names.begin(), [&](std::uint32_t code) { return field.level(code); });
    return names;
}

std::vector<double> level_numbers(JoinedColumn field, std::span<const std::uint32_t> codes) {
    std::vector<double> numbers;
    std::string ambiguous;
    bool has_decimal_comma = false;
    for (std::string text : level_names(field, codes)) {
        const std::string written = text;
        const std::size_t comma = text.find(',');
        if (comma != std::string::npos) text[comma] = '.';
        const double number = parse_number<double>(text).value_or(NAN);
        numbers.push_back(std::isfinite(number) ? number : NAN);
        if (comma == std::string::npos || !std::isfinite(number)) continue;
        if (may_group_thousands(text, comma)) {
            ambiguous = written;
        } else {
            has_decimal_comma = true;
        }
    }
    if (!ambiguous.empty() && !has_decimal_comma) {
        fail_column(field, fmt::format("holds {}, whose comma may be a decimal mark or group thousands. Save "
                                       "it with decimal points and no thousands separator.",
                                       excerpt(ambiguous)));
    }
    return numbers;
}

std::vector<std::uint32_t> per_sample(JoinedColumn sample, JoinedColumn fact, Records cells,
                                      std::string_view remedy) {
    std::vector<std::uint32_t> codes(sample.n_levels(), LabelList::missing);
    std::vector<std::uint32_t> witnesses(sample.n_levels());
    for (const std::uint32_t cell : cells) {
        const std::uint32_t s = sample.code(cell);
        const std::uint32_t code = fact.code(cell);
        if (code == LabelList::missing || code == codes[s]) continue;
        if (codes[s] != LabelList::missing) {
            fact.fail(cell,
                      fmt::format("sample {} has {} {} here but {} on {}. Give each sample one, or {}",
                                  excerpt(sample.level(s)), fact.column->name, excerpt(fact.level(code)),
                                  excerpt(fact.level(codes[s])), fact.row_name(witnesses[s]), remedy));
        }
        codes[s] = code;
        witnesses[s] = cell;
    }
    return codes;
}

}  // namespace spide
