#include "runner/binding_request.hpp"

#include <algorithm>
#include <array>

namespace spide {
namespace {

constexpr std::array options{"bind-to", "bindto",   "bind-to-core",  "bind-to-socket", "map-by",   "mapby",
                             "cpu-set", "cpu-list", "cpus-per-proc", "cpus-per-rank",  "rankfile", "rf"};

/// Each by its name in version 4 and then in 5. It follows --mca, or a prefix such as PRTE_MCA_.
constexpr std::array parameters{"hwloc_base_binding_policy", "hwloc_default_binding_policy",
                                "hwloc_base_cpu_list",       "hwloc_default_cpu_list",
                                "rmaps_base_mapping_policy", "rmaps_default_mapping_policy"};

}  // namespace

bool is_binding_request(std::string_view word) {
    auto name = word.substr(0, word.find('='));
    if (!name.starts_with('-'))
        return std::ranges::any_of(parameters, [&](const char* each) { return name.ends_with(each); });
    name.remove_prefix(name.starts_with("--") ? 2 : 1);
    return std::ranges::find(options, name) != options.end();
}

}  // namespace spide
