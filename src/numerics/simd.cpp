#include "spide/numerics/simd.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <boost/algorithm/string/predicate.hpp>

#include "spide/error.hpp"

namespace spide {
namespace {

std::string name_of(std::int64_t target) {
    if (target == HWY_AVX3) return "AVX512";
    if (target == HWY_SCALAR || target == HWY_EMU128) return "scalar";
    return hwy::TargetName(target);
}

/// Read before the first use_simd_target, which hides the other targets from Highway.
const std::vector<std::int64_t>& available_targets() {
    static const auto targets = hwy::SupportedAndGeneratedTargets();
    return targets;
}

}  // namespace

std::vector<std::string> simd_targets() {
    std::vector<std::string> names;
    for (const auto target : available_targets()) names.push_back(name_of(target));
    return names;
}

std::string simd_target() {
    return name_of(hwy::SupportedAndGeneratedTargets().front());
}

void use_simd_target(std::string_view name) {
    for (const auto target : available_targets()) {
        if (boost::iequals(name_of(target), name)) {
            hwy::SetSupportedTargetsForTest(target);
            return;
        }
    }
    throw InputError(fmt::format("this CPU has no SIMD target \"{}\". Choose one of: {}.", name,
                                 fmt::join(simd_targets(), ", ")));
}

}  // namespace spide
