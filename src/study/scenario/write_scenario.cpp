// Scenarios and their schema as JSON text.

#include <cmath>
#include <nlohmann/json.hpp>

#include "spide/study/study.hpp"
#include "study/command/command.hpp"
#include "study/scenario/scenario.hpp"

namespace spide {
namespace {

using namespace study;

using Json = nlohmann::ordered_json;

constexpr int indent = 2;

/// Writes 24 for 24.0.
Json number_json(double number) {
    const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
    return whole ? Json(static_cast<std::int64_t>(number)) : Json(number);
}

Json value_json(const Value& value) {
    if (const auto* number = std::get_if<double>(&value)) return number_json(*number);
    return std::visit([](const auto& other) { return Json(other); }, value);
}

Json with_settings(Json object, const Settings& settings) {
    for (const auto& [name, value] : settings) object[name] = value_json(value);
    return object;
}

Json arm_json(const Arm& arm) {
    if (!arm.command) return with_settings({{"method", arm.method->name}}, arm.options);
    const Command& command = *arm.command;
    Json object{{"command", command.words},
                {"timeout", number_json(command.timeout)},
                {"input", input_formats.at(static_cast<std::size_t>(command.input))}};
    if (!command.files.empty()) object["files"] = command.files;
    if (!command.repeatable) object["repeatable"] = false;
    object["hashes"] = command.hashes;
    return with_settings(object, arm.options);
}

Json grid_json(const Grid& grid) {
    Json object = Json::object();
    for (const Axis& axis : grid) {
        for (const Value& value : axis.values) object[axis.name].push_back(value_json(value));
    }
    return object;
}

Json family_json(const Family& family) {
    Json data;
    for (const Parameter& parameter : family.kind->domain->data) {
        data[std::string(parameter.name)] = value_json(parameter.default_value);
    }
    Json object{{"kind", family.kind->name}, {"data", with_settings(data, family.data)}};
    if (!family.grid.empty()) object["grid"] = grid_json(family.grid);
    for (const Sweep& sweep : family.sweeps) object["sweeps"][sweep.name] = grid_json(sweep.grid);
    for (const ArmUse& use : family.arms) {
        object["arms"].push_back(use.changes.empty() ? Json(use.arm.name)
                                                     : with_settings({{"arm", use.arm.name}}, use.changes));
    }
    return object;
}

Json range_schema(const char* type, Range range) {
    return {{"type", type}, {"minimum", number_json(range.min)}, {"maximum", number_json(range.max)}};
}

Json list_of(const Json& item) {
    return {{"type", "array"}, {"minItems", 1}, {"uniqueItems", true}, {"items", item}};
}

Json object_of(const Json& properties) {
    return {{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
}

Json named(const Json& item) {
    return {{"type", "object"}, {"additionalProperties", item}};
}

Json reference(std::string_view name) {
    return {{"$ref", "#/definitions/" + std::string(name)}};
}

Json either(const Json& a, const Json& b) {
    return {{"anyOf", Json::array({a, b})}};
}

Json with(Json schema, const char* key, const Json& value) {
    schema[key] = value;
    return schema;
}

Json type_schema(const Parameter& parameter) {
    if (parameter.type == ValueType::choice) return {{"enum", parameter.choices}};
    if (parameter.type == ValueType::names) {
        return {{"type", Json::array({"string", "array"})}, {"items", {{"type", "string"}}}};
    }
    const Json number =
        range_schema(parameter.type == ValueType::integer ? "integer" : "number", parameter.range);
    return parameter.type == ValueType::numbers ? either(number, list_of(number)) : number;
}

Json parameter_schema(const Parameter& parameter) {
    return with(with(type_schema(parameter), "description", parameter.help), "default",
                value_json(parameter.default_value));
}

Json command_arm_schema() {
    const Json text{{"type", "string"}};
    const Json texts{{"type", "array"}, {"minItems", 1}, {"maxItems", max_set_size}, {"items", text}};
    const Json arm = object_of({
        {"command",
         with(texts, "description", "A program and its arguments, with {input} and {output} among them")},
        {"timeout", parameter_schema(timeout_parameter())},
        {"input", {{"enum", input_formats}, {"default", input_formats.front()}}},
        {"files", with(texts, "description", "Further files whose change runs the arm's jobs again")},
        {"repeatable",
         {{"type", "boolean"},
          {"default", true},
          {"description", "Whether a job gives the same result each time, so that a change can be seen"}}},
        {"hashes", with(named(text), "description", "Of the command's files; spide fills it in")},
        {"sigma", reference("sigma")},
    });
    return with(arm, "required", Json::array({"command"}));
}

}  // namespace

std::string study::write_scenario(const Scenario& scenario) {
    Json root;
    if (!scenario.description.empty()) root["description"] = scenario.description;
    root["seed"] = scenario.seed;
    root["replicates"] = scenario.replicates;
    root["fdr"] = scenario.fdr;
    for (const Arm& arm : scenario.arms) root["arms"][arm.name] = arm_json(arm);
    for (const Family& family : scenario.families) root["families"][family.name] = family_json(family);
    return root.dump(indent) + "\n";
}

std::string scenario_schema() {
    Json definitions;
    Json data;
    Json options;
    Json axes;
    Names methods;
    const auto define = [&](Parameters parameters, Json& properties) {
        for (const Parameter& parameter : parameters) {
            const std::string name(parameter.name);
            const Json schema = parameter_schema(parameter);
            // Two domains may give one name different meanings.
            definitions[name] = definitions.contains(name) ? either(definitions[name], schema) : schema;
            properties[name] = reference(name);
            axes[name] = list_of(reference(name));
        }
    };
    for (const Domain* domain : domains()) {
        define(domain->data, data);
        define(domain->options, options);
        methods = joined(methods, names_of(domain->methods));
    }
    definitions["data"] = object_of(data);
    definitions["grid"] = object_of(axes);

    const Json text{{"type", "string"}};
    const Json arm_use = with(object_of(with(options, "arm", text)), "required", Json::array({"arm"}));
    const Json family = object_of({
        {"kind", {{"enum", names_of(family_kinds())}}},
        {"data", reference("data")},
        {"grid", reference("grid")},
        {"sweeps", named(reference("grid"))},
        {"arms", with(list_of(either(text, arm_use)), "maxItems", max_arms_in_family)},
    });
    const Scenario defaults;
    Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A spide scenario"}};
    schema.update(object_of({
        {"$schema", text},
        {"description", text},
        {"seed", {{"type", "integer"}, {"minimum", 0}, {"default", defaults.seed}}},
        {"replicates", with(range_schema("integer", {1, max_jobs}), "default", defaults.replicates)},
        {"fdr", with(with(list_of(range_schema("number", fdr_range)), "maxItems", max_fdr_levels), "default",
                     defaults.fdr)},
        {"data", reference("data")},
        {"arms",
         named(either(object_of(with(options, "method", {{"enum", methods}})), command_arm_schema()))},
        {"families", with(named(family), "minProperties", 1)},
    }));
    schema["required"] = Json::array({"families"});
    schema["definitions"] = definitions;
    return schema.dump(indent) + "\n";
}

}  // namespace spide
