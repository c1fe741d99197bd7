#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "spide/data/cohort.hpp"

/// Zeros that mean "not measured", as a failed section or a merge of two gene panels leaves them. A model
/// would take them for data, so every Method::fit leaves them out. docs/fit.md has the rule.
namespace spide {

enum class GroupKind : std::uint8_t { condition, stratum };

/// The genes that one condition or stratum never measured.
struct PanelGap {
    GroupKind kind = GroupKind::condition;
    std::vector<std::uint32_t> samples;  ///< The group's, but for those that have no count at all.
    std::vector<std::size_t> genes;      ///< Ascending, and at least one.
};

struct Unmeasured {
    /// types × samples: whether any cell of the type has any count in the sample.
    std::vector<std::vector<bool>> has_counts;
    std::vector<std::uint32_t> samples;  ///< Those that have no count at all, ascending.
    std::vector<PanelGap> gaps;

    /// Those of all gaps, ascending and each once.
    [[nodiscard]] std::vector<std::size_t> genes() const;
};

/// A gene is unmeasured in a group that has no count of it, if its detections in the whole cohort make that
/// less likely than 10⁻⁹. So a faint gene that is all zeros by chance stays.
[[nodiscard]] Unmeasured find_unmeasured(const Cohort& cohort);

/// A copy without the unmeasured samples, in which the unmeasured genes keep their places but have no counts.
/// Empty if that would change nothing. Throws InputError if a condition would lose all its samples.
[[nodiscard]] std::optional<Cohort> measured_part(const Cohort& cohort, const Unmeasured& unmeasured);

}  // namespace spide
