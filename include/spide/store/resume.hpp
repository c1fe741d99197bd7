#pragma once

#include <filesystem>

#include "spide/store/store.hpp"

namespace spide {

/// What a run on this path would start from. As read_store, but the HDF5 file may be missing: then there is
/// no scenario, and no records but those of a journal that was left behind.
[[nodiscard]] StoreContents read_resumable(const std::filesystem::path& path);

}  // namespace spide
