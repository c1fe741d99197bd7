#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "study/parameters/names.hpp"

namespace spide::study {

/// Whole numbers are doubles too, so that 2 and 2.0 are one value.
using Value = std::variant<double, std::string, std::vector<double>, std::vector<std::string>>;

/// Values by the name of their parameter. What is absent has its default.
using Settings = std::map<std::string, Value, std::less<>>;

enum class ValueType {
    integer,
    number,
    choice,
    numbers,  ///< A set of at least one.
    names,    ///< A set of any texts.
    word,     ///< Any number or text: an option of a user's command.
};

/// Both ends are allowed.
struct Range {
    double min = 0;
    double max = 0;
};

/// A data parameter or an arm option: all that parsing, hashing, help and the schema know of it.
struct Parameter {
    std::string_view name;
    std::string_view help;
    ValueType type = ValueType::number;
    Value default_value;
    Range range{};
    Names choices{};
};

using Parameters = std::span<const Parameter>;

/// The most items in a value that is a set.
inline constexpr std::size_t max_set_size = 200;

/// Null if there is none of exactly that name.
[[nodiscard]] const Parameter* find_parameter(Parameters parameters, std::string_view name);

[[nodiscard]] std::vector<Parameter> concatenated(std::initializer_list<Parameters> parts);

/// What the parameter takes, such as "a whole number from 2 to 10".
[[nodiscard]] std::string expectation(const Parameter& parameter);

/// The one form of a value that a user gave: a choice in its own spelling, a set sorted, and so on.
/// Throws InputError, to which the caller adds the place, where the type or the range is wrong.
[[nodiscard]] Value canonical(const Parameter& parameter, const Value& value);

/// As `--set` takes it: numbers in the shortest form that reads back exactly, items joined by commas.
[[nodiscard]] std::string to_text(const Value& value);

/// KEY=VALUE for each setting.
[[nodiscard]] std::vector<std::string> to_assignments(const Settings& settings);

/// The reverse. `what` names the kind of parameter in messages. Throws InputError.
[[nodiscard]] Settings parse_assignments(std::span<const std::string> assignments, Parameters parameters,
                                         std::string_view what);

/// `base` with the values of `changes` put over it.
[[nodiscard]] Settings overlaid(const Settings& base, Settings changes);

/// The settings that belong to `parameters` and differ from their defaults.
[[nodiscard]] Settings non_default(const Settings& settings, Parameters parameters);

/// A line of help for each.
[[nodiscard]] std::string describe(Parameters parameters);

}  // namespace spide::study
