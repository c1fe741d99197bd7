#pragma once

#include <filesystem>
#include <string>

#include "spide/store/store.hpp"

namespace spide {

/// The bytes of the HDF5 file that holds `contents`.
[[nodiscard]] std::string store_image(const StoreContents& contents);

/// Reads the HDF5 file alone, and checks every checksum in it.
/// Throws InputError if it is damaged, foreign or from a newer format.
[[nodiscard]] StoreContents read_store_file(const std::filesystem::path& path);

}  // namespace spide
