#pragma once

#include <filesystem>
#include <string>

#include "spide/store/contents.hpp"

namespace spide {

/// The bytes of the HDF5 file that holds `contents`.
[[nodiscard]] std::string store_image(const StoreContents& contents);

/// Reads the HDF5 file alone. Throws InputError if it is foreign or from a newer format, and DamagedFile if
/// more than what is derived is damaged.
[[nodiscard]] StoreContents read_store_file(const std::filesystem::path& path);

/// All that is intact in a file that read_store_file finds damaged.
[[nodiscard]] StoreContents salvage_store_file(const std::filesystem::path& path);

}  // namespace spide
