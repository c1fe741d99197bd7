#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <limits>
#include <set>

#include "study/cohort/domain.hpp"
#include "study/command/command.hpp"
#include "study/parameters/json_node.hpp"
#include "study/parameters/placement.hpp"
#include "study/scenario/scenario.hpp"

namespace spide::study {
namespace {

/// The name of an arm, a family or a sweep.
std::string own_name(const JsonNode& node) {
    const std::string& name = node.key();
    if (name.empty() || name.size() > max_name_bytes ||
        std::ranges::any_of(name, [](unsigned char c) { return std::iscntrl(c) != 0; })) {
        node.fail(fmt::format("a name must have 1 to {} bytes, on one line.", max_name_bytes));
    }
    return name;
}

/// `others` are further keys that the object may have.
Settings read_settings(const JsonNode& node, Parameters parameters, std::string_view what,
                       const Names& others) {
    Settings settings;
    for (const JsonNode& member : node.members(joined(names_of(parameters), others), what)) {
        if (const Parameter* parameter = find_parameter(parameters, member.key())) {
            settings.emplace(member.key(), member.value_of(*parameter));
        }
    }
    return settings;
}

/// The options that an object sets on an arm, beside its `other` keys.
Settings read_arm_options(const JsonNode& node, const Arm& arm, const Names& other) {
    const auto own = arm.command ? arm.command->parameters() : std::vector<Parameter>{};
    Settings options = read_settings(node, concatenated({arm.domain->options, own}), "arm option", other);
    node.located([&] {
        if (arm.command) return refuse_ignored(*arm.command, options);
        refuse_ignored(*arm.domain, arm.method->name, options);
    });
    return options;
}

std::vector<Value> read_values(const JsonNode& node, const Parameter& parameter) {
    std::vector<Value> values;
    std::set<Value> seen;
    for (const JsonNode& item : node.items()) {
        values.push_back(item.value_of(parameter));
        if (!seen.insert(values.back()).second) item.fail("this value is in the list twice. Keep one.");
    }
    return values;
}

std::vector<double> read_fdr(const JsonNode& node) {
    std::vector<double> levels;
    for (const Value& level : read_values(node, {"fdr", "", ValueType::number, usual_fdr, fdr_range})) {
        levels.push_back(std::get<double>(level));
    }
    if (levels.size() > max_fdr_levels) node.fail(fmt::format("give at most {} levels.", max_fdr_levels));
    std::ranges::sort(levels);
    return levels;
}

/// Every method, as an arm with default options.
std::vector<Arm> method_arms() {
    std::vector<Arm> arms;
    for (const Domain* domain : domains()) {
        for (const DomainMethod& method : domain->methods) {
            arms.push_back({std::string(method.name), domain, &method});
        }
    }
    return arms;
}

Arm read_command_arm(const JsonNode& node, const std::string& folder) {
    if (node.find("method")) node.fail(R"(an arm has a "method" or a "command". Keep one.)");
    const auto command = std::make_shared<const Command>(read_command(node, CommandRole::method, folder));
    Arm arm{.name = own_name(node),
            .domain = &command->domain(),
            .method = &command_method(*command),
            .command = command};
    arm.options = read_arm_options(node, arm, {command_keys.begin(), command_keys.end()});
    return arm;
}

Arm read_arm(const JsonNode& node, const std::string& folder) {
    if (node.find("command")) return read_command_arm(node, folder);
    const std::vector<Arm> methods = method_arms();
    const Names names = names_of(methods);
    const std::optional<JsonNode> method = node.find("method");
    const auto index = method ? method->choice(names, "method") : find_name(node.key(), names);
    if (!index)
        node.fail(fmt::format("add a \"method\", one of: {}; or a \"command\".", fmt::join(names, ", ")));
    Arm arm = methods[*index];
    arm.name = own_name(node);
    arm.options = read_arm_options(node, arm, {"method"});
    return arm;
}

bool varies(const Grid& grid, std::string_view name) {
    return std::ranges::find(grid, name, &Axis::name) != grid.end();
}

/// As JsonNode::members, but it says why a parameter of the simulator is of no use to a family's source.
std::vector<JsonNode> members_of_data(const JsonNode& node, const Family& family, const Names& names,
                                      std::string_view what) {
    for (const JsonNode& member : family.source ? node.members() : std::vector<JsonNode>{}) {
        if (find_name(member.key(), names) || !find_name(member.key(), names_of(family.kind->domain->data)))
            continue;
        member.fail(
            fmt::format("this is a parameter of the simulator, but the family's data come from a {}. {}",
                        family.source->name(),
                        family.source->generator() ? R"(Give that "options" of its own.)" : "Leave it out."));
    }
    return node.members(names, what);
}

/// `outer` is the grid that this one is crossed with.
Grid read_grid(const JsonNode& node, const Family& family, const Grid& outer) {
    const auto parameters = concatenated({family.data_parameters(), family.arm_parameters()});
    Grid grid;
    for (const JsonNode& member :
         members_of_data(node, family, names_of(parameters), "data parameter or arm option")) {
        if (varies(outer, member.key())) member.fail("the family's grid varies this too. Keep one.");
        grid.push_back({member.key(), read_values(member, *find_parameter(parameters, member.key()))});
    }
    return grid;
}

void check_not_varied(const JsonNode& node, const Family& family, const ArmUse& use) {
    for (const auto& option : overlaid(use.arm.options, use.changes)) {
        const auto in_sweep = [&](const Sweep& sweep) { return varies(sweep.grid, option.first); };
        if (varies(family.grid, option.first) || std::ranges::any_of(family.sweeps, in_sweep)) {
            node.fail(fmt::format("the arm {} sets {}, which the family also varies. Set it in one place.",
                                  use.arm.name, option.first));
        }
    }
}

ArmUse read_arm_use(const JsonNode& node, const Family& family, const std::vector<Arm>& known) {
    const std::optional<JsonNode> name = node.is_object() ? node.find("arm") : node;
    if (!name) node.fail("add an \"arm\" with the name of the arm that these options change.");
    ArmUse use{known[name->choice(names_of(known), "arm")]};
    if (node.is_object()) use.changes = read_arm_options(node, use.arm, {"arm"});
    for (const ArmUse& earlier : family.arms) {
        if (earlier.arm.name == use.arm.name && earlier.changes == use.changes) {
            node.fail("this arm is in the list twice. Keep one.");
        }
    }
    return use;
}

const FamilyKind& read_kind(const JsonNode& family) {
    const Names names = names_of(family_kinds());
    if (const auto kind = family.find("kind")) return family_kinds()[kind->choice(names, "kind")];
    try {
        return family_kinds()[match_name(family.key(), names, "kind")];
    } catch (const InputError& error) {
        family.fail(fmt::format("{} A family with another name needs a \"kind\".", error.what()));
    }
}

/// Whether a data parameter is other than 0 at any of the family's design points.
bool is_ever_set(const Family& family, std::string_view name) {
    const Parameter* parameter = find_parameter(family.data_parameters(), name);
    if (!parameter) return false;
    const auto in_grid = [&](const Grid& grid, bool otherwise) {
        const auto axis = std::ranges::find(grid, name, &Axis::name);
        return axis == grid.end() ? otherwise : axis->values != std::vector<Value>{0.0};
    };
    const auto own = family.data.find(name);
    const Value& base = own != family.data.end() ? own->second : parameter->default_value;
    const bool outside_sweeps = in_grid(family.grid, base != Value{0.0});
    if (family.sweeps.empty()) return outside_sweeps;
    return std::ranges::any_of(family.sweeps,
                               [&](const Sweep& sweep) { return in_grid(sweep.grid, outside_sweeps); });
}

/// Refuses data on which a kind's tables would not mean what they say.
void check_effects(const JsonNode& node, const Family& family) {
    // What a generator plants shows only once it has run.
    if (family.source && family.source->generator()) return;
    for (const std::string_view size : {"beta", "effect"}) {
        if (family.kind->name != "null" || !is_ever_set(family, size)) continue;
        node.fail(
            fmt::format("a null family plants no effect, so its {0} must be 0. Leave {0} out, or use a "
                        "family of kind power.",
                        size));
    }
    if (family.kind->name == "ctresp" && !is_ever_set(family, "beta_ct")) {
        node.fail(
            R"(a ctresp family needs a flat response, but its beta_ct is 0 throughout. Add one, as in "grid": {"beta_ct": [1, 2]}.)");
    }
}

/// What the top level of a scenario gives its families.
struct Common {
    std::optional<JsonNode> data;
    Names data_names;  ///< A scenario may mix domains and sources, and each family takes what it knows.
    std::shared_ptr<const CohortSource> source;
    std::vector<Arm> arms;
};

void read_data(const JsonNode& node, const Common& common, ScenarioFiles& files, Family& family) {
    const std::optional<JsonNode> data = node.find("data");
    const bool takes_source = family.kind->domain == &cohort_domain();
    const auto own_source = data && takes_source ? read_source(*data, files) : nullptr;
    if (takes_source) family.source = own_source ? own_source : common.source;
    const Parameters parameters = family.data_parameters();

    if (common.data)
        family.data = read_settings(*common.data, parameters, "data parameter", common.data_names);
    if (!family.source || !family.source->generator()) family.data = overlaid(family.data, family.kind->data);
    if (data) {
        const Names keys = own_source ? source_keys(*own_source) : Names{};
        for (const char* key : {"blocks", "read"}) {
            if (const auto stray = data->find(key); stray && family.source && !own_source)
                stray->fail("this belongs beside the source that it is about. Name that in this family too.");
        }
        std::ignore = members_of_data(*data, family, joined(names_of(parameters), keys), "data parameter");
        family.data = overlaid(family.data, read_settings(*data, parameters, "data parameter", keys));
    }
    family.data = non_default(family.data, parameters);
}

/// Returns the place of each arm in the file.
std::vector<JsonNode> read_arm_uses(const JsonNode& node, const std::vector<Arm>& known, Family& family) {
    const std::optional<JsonNode> arms = node.find("arms");
    if (!arms) {
        for (const std::string_view name : family.kind->default_arms)
            family.arms.push_back({known[match_name(name, names_of(known), "arm")]});
        return {family.arms.size(), node};
    }
    std::vector<JsonNode> items = arms->items();
    if (items.size() > max_arms_in_family)
        arms->fail(fmt::format("a family has at most {} arms. Split it.", max_arms_in_family));
    for (const JsonNode& item : items) family.arms.push_back(read_arm_use(item, family, known));
    return items;
}

Family read_family(const JsonNode& node, const Common& common, ScenarioFiles& files) {
    Family family;
    family.name = own_name(node);
    family.kind = &read_kind(node);
    const Domain& domain = *family.kind->domain;
    std::ignore = node.members(family_keys, "key");
    read_data(node, common, files, family);
    const std::vector<JsonNode> arm_places = read_arm_uses(node, common.arms, family);
    for (const Parameter& option : family.arm_parameters()) {
        if (family.source && find_name(option.name, names_of(family.source->parameters)))
            node.fail(
                fmt::format("the generator and an arm both have an option {}. Rename one.", option.name));
    }

    if (const auto grid = node.find("grid")) family.grid = read_grid(*grid, family, {});
    if (const auto sweeps = node.find("sweeps")) {
        for (const JsonNode& sweep : sweeps->members()) {
            family.sweeps.push_back({own_name(sweep), read_grid(sweep, family, family.grid)});
        }
    }
    check_effects(node, family);
    for (std::size_t i = 0; i < family.arms.size(); ++i)
        check_not_varied(arm_places[i], family, family.arms[i]);
    for (const ArmUse& use : family.arms) {
        if (use.arm.domain != &domain) {
            node.fail(fmt::format(
                "the arm {} takes {} data, but a {} family has {} data.{}", use.arm.name,
                use.arm.domain->name, family.kind->name, domain.name,
                use.arm.command ? R"( A command takes images if its "input" is imzml or csv.)" : ""));
        }
    }
    return family;
}

std::vector<Family> read_families(const JsonNode& root, std::vector<Arm> known, ScenarioFiles& files) {
    const std::optional<JsonNode> node = root.find("families");
    if (!node || node->members().empty()) {
        root.fail(R"(a scenario needs at least one family, as in "families": {"power": {}}.)");
    }
    // An arm of the scenario that has a method's name stands in for that method.
    for (Arm& arm : method_arms()) {
        if (!find_name(arm.name, names_of(known))) known.push_back(std::move(arm));
    }

    Common common{root.find("data"), {}, nullptr, std::move(known)};
    for (const JsonNode& member : node->members())
        common.data_names = joined(common.data_names, names_of(read_kind(member).domain->data));
    if (common.data) common.source = read_source(*common.data, files);
    if (common.source) {
        common.data_names = joined(common.data_names,
                                   joined(source_keys(*common.source), names_of(common.source->parameters)));
    }
    std::vector<Family> families;
    for (const JsonNode& member : node->members()) families.push_back(read_family(member, common, files));
    return families;
}

Precision read_targets(const JsonNode& node, std::span<const Family> families) {
    Names metrics;
    for (const Family& family : families) metrics = joined(metrics, family.kind->target_metrics());
    Precision precision;
    for (const JsonNode& target : node.members(metrics, "metric of this scenario's families")) {
        const Parameter standard_error{"se", "", ValueType::number, 0.0, target_range};
        precision.targets[target.key()] = std::get<double>(target.value_of(standard_error));
    }
    return precision;
}

/// Once the families are known, since their kinds have the metrics.
void read_replicates(const JsonNode& node, Scenario& scenario) {
    if (!node.is_object()) {
        scenario.replicates = node.whole_number(1, max_jobs);
        return;
    }
    std::ignore = node.members(replicates_keys, "key");
    const std::optional<JsonNode> min = node.find("min");
    const std::optional<JsonNode> max = node.find("max");
    const std::optional<JsonNode> se = node.find("se");
    if (!max || !se || se->members().empty())
        node.fail(R"(give a number, or a "max" and targets, as in {"max": 400, "se": {"tpr": 0.005}}.)");
    scenario.replicates = max->whole_number(2, max_jobs);
    Precision precision = read_targets(*se, scenario.families);
    precision.min = min ? min->whole_number(2, max_jobs) : std::min(precision.min, scenario.replicates);
    if (precision.min > scenario.replicates)
        node.fail(R"("min" is above "max". Lower one, or raise the other.)");
    scenario.precision = std::move(precision);
}

}  // namespace

std::vector<Parameter> Family::arm_parameters() const {
    std::vector<Parameter> all = concatenated({kind->domain->options});
    for (const ArmUse& use : arms) {
        if (use.arm.command) all = concatenated({all, use.arm.command->parameters()});
    }
    return all;
}

Scenario read_scenario(std::string_view text, ScenarioFiles files) {
    const JsonNode root = JsonNode::parse(text);
    Scenario scenario;
    for (const JsonNode& member : root.members(scenario_keys, "key")) {
        if (member.key() == "description") {
            scenario.description = member.text();
        } else if (member.key() == "seed") {
            scenario.seed = member.whole_number(0, std::numeric_limits<std::uint64_t>::max());
        } else if (member.key() == "fdr") {
            scenario.fdr = read_fdr(member);
        } else if (member.key() == "hashes" && files.folder.empty()) {
            for (const JsonNode& file : member.members()) files.option_files.emplace(file.key(), file.text());
        } else if (member.key() == "arms") {
            for (const JsonNode& arm : member.members()) scenario.arms.push_back(read_arm(arm, files.folder));
        }
    }
    scenario.families = read_families(root, scenario.arms, files);
    if (const auto replicates = root.find("replicates")) read_replicates(*replicates, scenario);
    scenario.files = std::move(files);
    return scenario;
}

}  // namespace spide::study
