#pragma once

#include <array>

#include "study/plan/domain.hpp"

/// Settings that are well formed, but given where they do not belong.
namespace spide::study {

inline constexpr std::array<std::string_view, 9> scenario_keys{
    "$schema", "hashes", "description", "seed", "replicates", "fdr", "data", "arms", "families"};
inline constexpr std::array<std::string_view, 5> family_keys{"kind", "data", "grid", "sweeps", "arms"};
inline constexpr std::array<std::string_view, 3> replicates_keys{"min", "max", "se"};

enum class Typed { in_scenario, after_set };

/// As match_name, but for a key that is valid elsewhere the message says where.
[[nodiscard]] std::size_t match_key(std::string_view given, std::span<const std::string_view> names,
                                    std::string_view what, Typed typed);

/// Whether a key, a parameter, a placeholder or a column of the tables has this name, in any letter case.
/// The names of the simulator's parameters are free for an option `of_data`, which stands in for them.
[[nodiscard]] bool is_reserved_name(std::string_view name, const Domain& domain, bool of_data);

/// Throws InputError if the domain's method of that name ignores one of the options.
void refuse_ignored(const Domain& domain, std::string_view method, const Settings& options);

}  // namespace spide::study
