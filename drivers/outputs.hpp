#pragma once

#include <filesystem>
#include <vector>

namespace spide::cli {

/// Throws InputError if one of the files exists, unless `force` (the option --force) is set.
void refuse_to_overwrite(const std::vector<std::filesystem::path>& files, bool force);

/// Creates the folder of --out if need be. Throws InputError unless it can then be written to.
void create_output_folder(const std::filesystem::path& folder);

}  // namespace spide::cli
