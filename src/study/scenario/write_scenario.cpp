// Scenarios and their schema as JSON text.

#include <cmath>
#include <nlohmann/json.hpp>

#include "spide/study/study.hpp"
#include "study/cohort/settings.hpp"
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

Json command_json(const Command& command, CommandRole role) {
    Json object{{"command", command.words}, {"timeout", number_json(command.timeout)}};
    if (role == CommandRole::method)
        object["input"] = input_formats.at(static_cast<std::size_t>(command.input));
    if (!command.files.empty()) object["files"] = command.files;
    if (!command.repeatable) object["repeatable"] = false;
    if (!command.options.empty()) object["options"] = with_settings({}, command.options);
    object["hashes"] = command.hashes;
    return object;
}

Json arm_json(const Arm& arm) {
    return with_settings(
        arm.command ? command_json(*arm.command, CommandRole::method) : Json{{"method", arm.method->name}},
        arm.options);
}

Json source_json(const CohortSource& source) {
    const Template* real = source.as_template();
    Json object = real                ? Json{{"template", real->file},
                              {"blocks", Json::array({real->blocks.columns, real->blocks.rows})}}
                  : source.as_pilot() ? Json{{"pilot", source.as_pilot()->files}}
                                      : command_json(*source.generator(), CommandRole::generator);
    if (!source.generator()) object["digest"] = source.digest;
    for (const ReadOption& option : read_options()) {
        for (auto [given, end] = source.read.equal_range(std::string(option.name)); given != end; ++given) {
            Json& value = object["read"][given->first];
            if (source.read.count(given->first) > 1) {
                value.push_back(given->second);
            } else {
                value = option.type == ReadOption::Type::flag ? Json(true) : Json(given->second);
            }
        }
    }
    return object;
}

Json grid_json(const Grid& grid) {
    Json object = Json::object();
    for (const Axis& axis : grid) {
        for (const Value& value : axis.values) object[axis.name].push_back(value_json(value));
    }
    return object;
}

Json family_json(const Family& family) {
    Json data = family.source ? source_json(*family.source) : Json();
    for (const Parameter& parameter : family.data_parameters()) {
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

Json replicates_json(const Scenario& scenario) {
    if (!scenario.precision) return scenario.replicates;
    return {
        {"min", scenario.precision->min}, {"max", scenario.replicates}, {"se", scenario.precision->targets}};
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

Json word_schema() {
    return {{"type", Json::array({"number", "string"})}};
}

Json replicates_schema() {
    Json targets;
    for (const FamilyKind& kind : family_kinds()) {
        for (const std::string_view metric : kind.target_metrics())
            targets[std::string(metric)] = reference("standard_error");
    }
    const Json count = range_schema("integer", {2, max_jobs});
    const Json precision = object_of({
        {"min", with(count, "default", Precision{}.min)},
        {"max", count},
        {"se", with(with(object_of(targets), "minProperties", 1), "description",
                    "A design point stops once all its arms have these standard errors")},
    });
    return either(range_schema("integer", {1, max_jobs}),
                  with(precision, "required", Json::array({"max", "se"})));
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
        {"options",
         with(named(word_schema()), "description", "The command's own, each with a {placeholder}")},
        {"sigma", reference("sigma")},
    });
    return with(arm, "required", Json::array({"command"}));
}

/// `data` with the keys of a template, a pilot and a generator.
Json with_source_keys(Json data) {
    const Json text{{"type", "string"}};
    Json read;
    for (const ReadOption& option : read_options()) {
        read[std::string(option.name)] = {
            {"type", option.type == ReadOption::Type::flag ? "boolean" : "string"},
            {"description", option.help}};
        if (option.repeats) read[std::string(option.name)]["type"] = Json::array({"string", "array"});
    }
    data["template"] = with(text, "description", "A real cohort, in which effects are planted");
    data["pilot"] =
        with(either(text, list_of(text)), "description", "A real cohort, from which others are simulated");
    data["counted"] = parameter_schema(*find_parameter(pilot_fields().parameters(), "counted"));
    data["blocks"] = {{"type", "array"},
                      {"minItems", 2},
                      {"maxItems", 2},
                      {"items", {{"type", "integer"}, {"minimum", 1}}},
                      {"description", "Columns and rows of pseudo-patients in each section of the template"}};
    data["digest"] = with(text, "description", "Of the template or the pilot; spide fills it in");
    data["read"] = object_of(read);
    const Json of_arm = command_arm_schema()["properties"];
    for (const char* key : {"command", "options", "timeout", "files", "hashes"}) data[key] = of_arm[key];
    data["command"]["description"] = "A program that writes a cohort folder with a truth.csv to {output}";
    return data;
}

}  // namespace

std::string study::write_scenario(const Scenario& scenario) {
    Json root;
    if (!scenario.description.empty()) root["description"] = scenario.description;
    root["seed"] = scenario.seed;
    root["replicates"] = replicates_json(scenario);
    root["fdr"] = scenario.fdr;
    for (const Arm& arm : scenario.arms) root["arms"][arm.name] = arm_json(arm);
    for (const Family& family : scenario.families) root["families"][family.name] = family_json(family);
    if (!scenario.files.option_files.empty()) root["hashes"] = scenario.files.option_files;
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
    // Any other name may be an option of a command.
    definitions["data"] = with(object_of(with_source_keys(data)), "additionalProperties", word_schema());
    definitions["standard_error"] = range_schema("number", target_range);
    definitions["grid"] = with(object_of(axes), "additionalProperties", list_of(word_schema()));

    const Json text{{"type", "string"}};
    const Json arm_use =
        with(with(object_of(with(options, "arm", text)), "additionalProperties", word_schema()), "required",
             Json::array({"arm"}));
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
        {"hashes", with(named(text), "description", "Of the files that options name; spide fills it in")},
        {"seed", {{"type", "integer"}, {"minimum", 0}, {"default", defaults.seed}}},
        {"replicates", with(replicates_schema(), "default", defaults.replicates)},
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
