#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <type_traits>
#include <utility>
#include <vector>

#include "study/parameters/parameter.hpp"

namespace spide::study {

/// A member of T as a parameter. Its type follows the member's, and its default is that of T{}.
template <class T>
struct Field {
    Parameter parameter;
    std::function<void(T&, const Value&)> set;

    template <class Number>
    requires std::is_arithmetic_v<Number> Field(std::string_view name, Number T::*member, Range range,
                                                std::string_view help)
        : parameter{name, help, std::is_integral_v<Number> ? ValueType::integer : ValueType::number,
                    static_cast<double>(T{}.*member), range},
          set([member](T& to, const Value& value) {
              to.*member = static_cast<Number>(std::get<double>(value));
          }) {}

    /// `choices` are in the order of the enumerators.
    template <class Enum>
    requires std::is_enum_v<Enum> Field(std::string_view name, Enum T::*member, const Names& choices,
                                        std::string_view help)
        : parameter{name,
                    help,
                    ValueType::choice,
                    std::string(choices.at(static_cast<std::size_t>(T{}.*member))),
                    {},
                    choices},
          set([member, choices](T& to, const Value& value) {
              to.*member = static_cast<Enum>(std::ranges::find(choices, std::get<std::string>(value)) -
                                             choices.begin());
          }) {}

    Field(std::string_view name, std::vector<double> T::*member, Range range, std::string_view help)
        : parameter{name, help, ValueType::numbers, T{}.*member, range}, set(copy_to(member)) {}

    Field(std::string_view name, std::vector<std::string> T::*member, std::string_view help)
        : parameter{name, help, ValueType::names, T{}.*member}, set(copy_to(member)) {}

    Field(Parameter given, std::function<void(T&, const Value&)> setter)
        : parameter(std::move(given)), set(std::move(setter)) {}

private:
    template <class List>
    static auto copy_to(List T::*member) {
        return [member](T& to, const Value& value) { to.*member = std::get<List>(value); };
    }
};

/// The table that ties a struct's members to the names that users type.
template <class T>
class Fields {
public:
    Fields(std::initializer_list<Field<T>> fields) {
        for (const Field<T>& field : fields) {
            parameters_.push_back(field.parameter);
            setters_.push_back(field.set);
        }
    }

    /// `fields`, and then those of a member that has a table of its own.
    template <class Part>
    Fields(std::initializer_list<Field<T>> fields, Part T::*member, const Fields<Part>& part)
        : Fields(fields) {
        parameters_.insert(parameters_.end(), part.parameters_.begin(), part.parameters_.end());
        for (const auto& set : part.setters_)
            setters_.push_back([member, set](T& to, const Value& value) { set(to.*member, value); });
    }

    [[nodiscard]] Parameters parameters() const { return parameters_; }

    /// T{} with the canonical `settings` applied; those of other tables are passed over.
    [[nodiscard]] T build(const Settings& settings) const {
        T result{};
        for (const auto& [name, value] : settings) {
            if (const Parameter* parameter = find_parameter(parameters_, name)) {
                setters_[static_cast<std::size_t>(parameter - parameters_.data())](result, value);
            }
        }
        return result;
    }

private:
    template <class>
    friend class Fields;

    std::vector<Parameter> parameters_;
    std::vector<std::function<void(T&, const Value&)>> setters_;
};

}  // namespace spide::study
