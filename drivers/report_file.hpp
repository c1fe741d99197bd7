#pragma once

#include <filesystem>

#include "spide/store/contents.hpp"

namespace spide::cli {

/// results/all.html for results/all.h5.
[[nodiscard]] std::filesystem::path report_beside(std::filesystem::path store);

/// Of the `contents` of `store`. Replaces an earlier report at `path`, with `force` any other file too, and
/// never the store. Throws InputError where it refuses.
void write_report(StoreContents contents, const std::filesystem::path& store,
                  const std::filesystem::path& path, bool force);

}  // namespace spide::cli
