#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "model/ebslopes/index_parts.hpp"
#include "spide/analysis/null_sets.hpp"

// What the processes of one fit leave for each other, as bytes. Only the same build ever reads them.

namespace spide::sharing {

/// The part must be settled.
[[nodiscard]] std::string part_to_bytes(const IndexPart& part);
/// Fills in a blank part of the same type.
void part_from_bytes(std::string_view bytes, IndexPart& part);

[[nodiscard]] std::string outcome_to_bytes(const NullOutcome& outcome);
[[nodiscard]] NullOutcome outcome_from_bytes(std::string_view bytes);

/// All of a cohort but its counts and its known densities.
[[nodiscard]] std::string labels_to_bytes(const Cohort& cohort);

/// Writes a cohort into a folder. Its counts stay on their shelf, or get one there.
void save_cohort(const Cohort& cohort, const std::filesystem::path& folder);
[[nodiscard]] Cohort load_cohort(const std::filesystem::path& folder);

}  // namespace spide::sharing
