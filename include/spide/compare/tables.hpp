#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "spide/compare/results.hpp"

// The files of `spide compare`. docs/compare.md lists their columns.

namespace spide::compare {

/// The name of each row's mask: all differ, even where letter case does not count.
[[nodiscard]] std::vector<std::string> mask_names(const Sheet& sheet);

void write_contrasts(const std::filesystem::path& path, const Results& results);
void write_features(const std::filesystem::path& path, const Results& results);

/// A row for each sample, as read_means takes them.
void write_by_sample(const std::filesystem::path& path, const Results& results,
                     const linear::FeatureTable& values);

/// A sheet that names the written masks, and so repeats the analysis from `folder`, where it will lie.
void write_samples(const std::filesystem::path& path, const std::filesystem::path& folder,
                   const Results& results);

}  // namespace spide::compare
