#pragma once

#include <filesystem>

#include "spide/data/truth.hpp"

namespace spide::study {

/// Reads a generator's truth.csv (docs/sources.md). Throws InputError with the line and the remedy.
[[nodiscard]] Truth read_truth(const std::filesystem::path& path, const Cohort& cohort);

}  // namespace spide::study
