#include "spide/study/outline.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "study/command/command.hpp"
#include "study/scenario/scenario.hpp"

namespace spide {
namespace {

using namespace study;

KeyTexts texts_of(const Settings& settings) {
    KeyTexts texts;
    for (const auto& [name, value] : settings) texts.emplace_back(name, to_text(value));
    return texts;
}

Outline::Sweep outline_sweep(const Family& family, const Sweep& sweep) {
    Outline::Sweep outline{sweep.name, {}};
    for (const Grid* grid : {&sweep.grid, &family.grid}) {
        for (const Axis& axis : *grid) {
            const bool is_option = find_parameter(family.arm_parameters(), axis.name) != nullptr;
            outline.axes.push_back({axis.name, {}, is_option});
            for (const Value& value : axis.values) outline.axes.back().values.push_back(to_text(value));
        }
    }
    return outline;
}

Outline::Family outline_family(const Family& family) {
    const Domain& domain = *family.kind->domain;
    Outline::Family outline{.name = family.name,
                            .kind = std::string(family.kind->name),
                            .domain = std::string(domain.name),
                            .source = family.source ? family.source->label() : "",
                            .data = {},
                            .sweeps = {},
                            .arms = {}};
    for (const Sweep& sweep : family.sweeps) outline.sweeps.push_back(outline_sweep(family, sweep));
    if (family.sweeps.empty()) outline.sweeps.push_back(outline_sweep(family, {"grid", {}}));
    // A value that every sweep replaces is never run.
    Settings data = family.data;
    std::erase_if(data, [&](const auto& setting) {
        return std::ranges::all_of(outline.sweeps, [&](const Outline::Sweep& sweep) {
            return std::ranges::count(sweep.axes, setting.first, &Outline::Axis::name) > 0;
        });
    });
    outline.data = to_assignments(data);
    for (const auto& [arm, changes] : family.arms) {
        const std::string method =
            arm.command ? fmt::to_string(fmt::join(arm.command->words, " ")) : std::string(arm.method->name);
        outline.arms.push_back({arm.name, method, texts_of(arm.options), texts_of(changes)});
    }
    return outline;
}

}  // namespace

Outline outline_of(const Study& study) {
    const Scenario scenario = read_scenario(study.resolved());
    const std::size_t fewest = scenario.precision ? scenario.precision->min : scenario.replicates;
    Outline outline{scenario.description, scenario.seed, scenario.replicates, fewest, scenario.fdr, {}};
    for (const Family& family : scenario.families) outline.families.push_back(outline_family(family));
    return outline;
}

}  // namespace spide
