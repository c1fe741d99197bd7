#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spide {

/// The SIMD targets that both this build and this CPU have, fastest first: "AVX512", "AVX2", ...
/// Targets with fused multiply-add give the same bits as each other.
[[nodiscard]] std::vector<std::string> simd_targets();

/// The target that kernels run on now: the fastest, unless use_simd_target chose another.
[[nodiscard]] std::string simd_target();

/// Runs every kernel on `name` (any letter case) from now on. Call it while no kernel is running.
/// Throws InputError unless the name is one of simd_targets().
void use_simd_target(std::string_view name);

}  // namespace spide
