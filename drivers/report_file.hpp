#pragma once

#include <filesystem>

namespace spide::cli {

/// results/all.html for results/all.h5.
[[nodiscard]] std::filesystem::path report_beside(std::filesystem::path store);

/// Replaces an earlier report at `path`, with `force` any other file too, and never the store.
/// Throws InputError where it refuses, or where the store cannot be read.
void write_report(const std::filesystem::path& store, const std::filesystem::path& path, bool force);

}  // namespace spide::cli
