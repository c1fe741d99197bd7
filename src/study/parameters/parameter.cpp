#include "study/parameters/parameter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/text/parse_number.hpp"
#include "io/text/spelling.hpp"
#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "study/parameters/placement.hpp"

namespace spide::study {
namespace {

[[noreturn]] void refuse(const Parameter& parameter, const Value& value) {
    std::string found = "the list " + excerpt(to_text(value));
    if (std::holds_alternative<double>(value)) found = to_text(value);
    if (const auto* text = std::get_if<std::string>(&value)) found = "the text " + excerpt(*text);
    throw InputError(fmt::format("{} must be {}, but is {}.", parameter.name, expectation(parameter), found));
}

double checked_number(const Parameter& parameter, const Value& value) {
    const auto* number = std::get_if<double>(&value);
    const bool in_range = number && *number >= parameter.range.min && *number <= parameter.range.max;
    if (!in_range || (parameter.type == ValueType::integer && *number != std::floor(*number))) {
        refuse(parameter, value);
    }
    return *number + 0.0;  // Turns −0 into 0.
}

template <class Item>
std::vector<Item> checked_set(const Parameter& parameter, const Value& value) {
    if (const auto* item = std::get_if<Item>(&value)) return {*item};
    const auto* list = std::get_if<std::vector<Item>>(&value);
    if (!list || list->size() > max_set_size) refuse(parameter, value);
    std::vector<Item> items = *list;
    std::ranges::sort(items);
    items.erase(std::unique(items.begin(), items.end()), items.end());
    return items;
}

double read_number(const Parameter& parameter, std::string_view text) {
    const auto number = parse_number<double>(text);
    if (!number) refuse(parameter, std::string(text));
    return checked_number(parameter, *number);
}

/// Commas separate the items, but for one that follows a backslash.
std::vector<std::string> split_list(std::string_view text) {
    std::vector<std::string> items(text.empty() ? 0 : 1);
    for (const char c : text) {
        if (c != ',') {
            items.back() += c;
        } else if (items.back().ends_with('\\')) {
            items.back().back() = c;
        } else {
            items.emplace_back();
        }
    }
    for (std::string& item : items) item = std::string(trimmed(item));
    return items;
}

Value parse_value(const Parameter& parameter, std::string_view text) {
    if (parameter.type == ValueType::choice) return std::string(text);
    if (parameter.type == ValueType::integer || parameter.type == ValueType::number) {
        return read_number(parameter, text);
    }
    std::vector<std::string> items = split_list(text);
    if (parameter.type == ValueType::names) return items;
    std::vector<double> numbers(items.size());
    std::ranges::transform(items, numbers.begin(),
                           [&](const std::string& item) { return read_number(parameter, item); });
    return numbers;
}

}  // namespace

const Parameter* find_parameter(Parameters parameters, std::string_view name) {
    const auto found = std::ranges::find(parameters, name, &Parameter::name);
    return found == parameters.end() ? nullptr : &*found;
}

std::vector<Parameter> concatenated(std::initializer_list<Parameters> parts) {
    std::vector<Parameter> all;
    for (const Parameters part : parts) all.insert(all.end(), part.begin(), part.end());
    return all;
}

std::string expectation(const Parameter& parameter) {
    const std::string range = fmt::format("from {} to {}", parameter.range.min, parameter.range.max);
    switch (parameter.type) {
        case ValueType::integer:
            return "a whole number " + range;
        case ValueType::number:
            return "a number " + range;
        case ValueType::choice:
            return fmt::format("one of {}", fmt::join(parameter.choices, ", "));
        case ValueType::numbers:
            return fmt::format("a number {}, or a list of 1 to {} such numbers", range, max_set_size);
        case ValueType::word:
            return "a number or a text";
        case ValueType::names:
            break;
    }
    return fmt::format("a name, or a list of up to {} names", max_set_size);
}

Value canonical(const Parameter& parameter, const Value& value) {
    if (parameter.type == ValueType::word) {
        const auto* text = std::get_if<std::string>(&value);
        if (text ? text->find('\0') != std::string::npos : !std::holds_alternative<double>(value))
            refuse(parameter, value);
        return value;
    }
    if (parameter.type == ValueType::names) return checked_set<std::string>(parameter, value);
    if (parameter.type == ValueType::numbers) {
        std::vector<double> numbers = checked_set<double>(parameter, value);
        if (numbers.empty()) refuse(parameter, value);
        for (double& number : numbers) number = checked_number(parameter, number);
        return numbers;
    }
    if (parameter.type != ValueType::choice) return checked_number(parameter, value);
    const auto* text = std::get_if<std::string>(&value);
    if (!text) refuse(parameter, value);
    return std::string(parameter.choices[match_name(*text, parameter.choices, parameter.name)]);
}

std::string to_text(const Value& value) {
    if (const auto* number = std::get_if<double>(&value)) return fmt::format("{}", *number);
    if (const auto* text = std::get_if<std::string>(&value)) return *text;
    if (const auto* numbers = std::get_if<std::vector<double>>(&value)) {
        return fmt::format("{}", fmt::join(*numbers, ","));
    }
    return fmt::format("{}", fmt::join(std::get<std::vector<std::string>>(value), ","));
}

std::vector<std::string> to_assignments(const Settings& settings) {
    std::vector<std::string> assignments;
    for (const auto& [name, value] : settings) assignments.push_back(name + "=" + to_text(value));
    return assignments;
}

Settings parse_assignments(std::span<const std::string> assignments, Parameters parameters,
                           std::string_view what) {
    Settings settings;
    for (const std::string_view assignment : assignments) {
        try {
            const std::size_t equals = assignment.find('=');
            if (equals == std::string_view::npos) throw InputError("write it as KEY=VALUE.");
            const Parameter& parameter = parameters[match_key(trimmed(assignment.substr(0, equals)),
                                                              names_of(parameters), what, Typed::after_set)];
            Value value =
                canonical(parameter, parse_value(parameter, trimmed(assignment.substr(equals + 1))));
            if (!settings.emplace(parameter.name, std::move(value)).second) {
                throw InputError(fmt::format("{} is set twice. Keep one.", parameter.name));
            }
        } catch (const InputError& error) {
            throw InputError(fmt::format("--set {}: {}", excerpt(assignment), error.what()));
        }
    }
    return settings;
}

Settings overlaid(const Settings& base, Settings changes) {
    changes.insert(base.begin(), base.end());
    return changes;
}

Settings non_default(const Settings& settings, Parameters parameters) {
    Settings result;
    for (const auto& [name, value] : settings) {
        const Parameter* parameter = find_parameter(parameters, name);
        if (parameter && value != parameter->default_value) result.emplace(name, value);
    }
    return result;
}

std::string describe(Parameters parameters) {
    std::string lines;
    for (const Parameter& parameter : parameters) {
        const std::string setting = fmt::format("{}={}", parameter.name, to_text(parameter.default_value));
        const std::string choices =
            parameter.choices.empty() ? "" : fmt::format(" ({})", fmt::join(parameter.choices, ", "));
        lines += fmt::format("  {:<24}  {}{}\n", setting, parameter.help, choices);
    }
    return lines;
}

}  // namespace spide::study
