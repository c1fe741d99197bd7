#include "study/parameters/placement.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "spide/error.hpp"
#include "spide/io/excerpt.hpp"
#include "study/command/command.hpp"
#include "study/tables/family_kind.hpp"

namespace spide::study {
namespace {

/// Keys, each with a sentence that says where it belongs.
struct Homes {
    Names keys;
    std::vector<std::string> advice;

    void add(std::span<const std::string_view> more, const std::string& text) {
        keys.insert(keys.end(), more.begin(), more.end());
        advice.resize(keys.size(), text);
    }
};

Homes scenario_homes() {
    Homes homes;
    homes.add(Names{"data", "arms"}, "It belongs at the top level of the scenario, or directly in a family.");
    homes.add(scenario_keys, "It belongs at the top level of the scenario.");
    homes.add(family_keys, "It belongs directly in a family.");
    homes.add(
        Names{"method", "arm"},
        R"(A family lists its methods under "arms", as names or as {"arm": NAME}; the top-level "arms" defines new ones, each with a "method".)");
    homes.add(command_keys, R"(It belongs to an arm that has a "command", under the top-level "arms".)");
    homes.add(replicates_keys,
              R"(It belongs directly under "replicates", at the top level of the scenario.)");
    homes.add(Names{"template", "pilot"}, R"(It belongs under "data".)");
    homes.add(Names{"blocks", "read"}, R"(It belongs under "data", beside a "template".)");
    homes.add(Names{"counted"}, R"(It belongs under "data", beside a "pilot".)");
    for (const Domain* domain : domains()) {
        homes.add(
            names_of(domain->data),
            fmt::format(R"(It is a data parameter of {}s: put it under "data" or in a grid.)", domain->name));
        homes.add(names_of(domain->options),
                  fmt::format("It is an arm option for {}s: put it on an arm or in a grid.", domain->name));
    }
    return homes;
}

Homes command_homes() {
    Homes homes;
    homes.add(Names{"seed"}, "Give it as --seed, without --set.");
    homes.add(Names{"method"}, "spide fit and spide segment take it as --method, without --set.");
    homes.add(Names{"fdr"}, "spide fit takes it as --fdr, without --set.");
    homes.add(Names{"reference"}, "spide fit takes it as --reference, without --set.");
    for (const Domain* domain : domains()) {
        homes.add(names_of(domain->data),
                  fmt::format("It is a data parameter of {}s, which spide simulate takes.", domain->name));
        homes.add(names_of(domain->options),
                  fmt::format("It is an option of the methods that analyse {}s.", domain->name));
    }
    return homes;
}

bool ignores(const DomainMethod& method, std::string_view option) {
    return std::ranges::count(method.ignored_options, option) > 0;
}

}  // namespace

std::size_t match_key(std::string_view given, std::span<const std::string_view> names, std::string_view what,
                      Typed typed) {
    if (const auto found = find_name(given, names)) return *found;
    const Homes homes = typed == Typed::in_scenario ? scenario_homes() : command_homes();
    if (const auto home = find_name(given, homes.keys)) {
        throw InputError(fmt::format("unknown {} {} here. {}", what, excerpt(given), homes.advice[*home]));
    }
    return match_name(given, names, what);
}

bool is_reserved_name(std::string_view name, const Domain& domain, bool of_data) {
    if (find_name(name, names_of(domain.data))) return !of_data;
    Names names = joined(names_of(domain.options),
                         {"output", "densities", "seed", "replicate", "job", "status", "family", "sweep",
                          "versus", "template", "pilot", "read", reached_max_key});
    names.insert(names.end(), command_keys.begin(), command_keys.end());
    for (const FamilyKind& kind : family_kinds()) {
        if (kind.domain != &domain) continue;
        for (const TableSpec& table : kind.tables)
            names = joined(names, joined(names_of(table.keys), names_of(table.metrics)));
    }
    return find_name(name, names).has_value();
}

void refuse_ignored(const Domain& domain, std::string_view method, const Settings& options) {
    const DomainMethod& chosen = domain.methods[match_name(method, names_of(domain.methods), "method")];
    for (const auto& option : options) {
        if (!ignores(chosen, option.first)) continue;
        Names readers;
        for (const DomainMethod& other : domain.methods) {
            if (!ignores(other, option.first)) readers.push_back(other.name);
        }
        throw InputError(fmt::format("{} ignores {}. Leave it out, or choose a method that uses it: {}.",
                                     chosen.name, option.first, fmt::join(readers, ", ")));
    }
}

}  // namespace spide::study
