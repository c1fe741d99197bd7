#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "spide/io/cohort_input.hpp"
#include "spide/simulate/template.hpp"

/// The sources of cohorts other than the simulator, for use outside a study.
namespace spide {

inline constexpr std::size_t max_blocks_along = 100;

/// The text of each ReadOption that is set, by its name.
using ReadTexts = std::multimap<std::string, std::string>;

/// Files are taken from `folder`.
[[nodiscard]] CohortReadOptions read_options_in(const std::filesystem::path& folder, const ReadTexts& texts);

/// Reads a cohort for a Pilot: with its conditions as strata if it has any that `spide fit` would take, and
/// else without. `notes` gain a sentence on which. Throws InputError.
[[nodiscard]] CohortInput read_pilot(std::span<const std::filesystem::path> paths, CohortReadOptions options,
                                     std::vector<std::string>& notes);

/// Reads a cohort without its conditions, and cuts it into blocks. Throws InputError.
[[nodiscard]] CohortInput read_template(const std::filesystem::path& path, CohortReadOptions options,
                                        Blocks blocks);

/// Runs a generator in the current folder, and shows what it prints. Both {seed} and {replicate} are `seed`.
/// Throws InputError for a wrong command, and std::runtime_error if it fails.
[[nodiscard]] SimulatedCohort run_generator(const std::vector<std::string>& words,
                                            const CohortReadOptions& options, std::uint64_t seed);

}  // namespace spide
