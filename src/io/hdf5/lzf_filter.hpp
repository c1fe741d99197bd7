#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace spide {

/// Unpacks one chunk that h5py's LZF filter packed. `least_size` is the size that the filter noted: 0 in its
/// first versions, and too small for strings. Returns nothing if the chunk is damaged or falls short of it.
[[nodiscard]] std::vector<std::byte> unpack_lzf(std::span<const std::byte> packed, std::size_t least_size);

/// Lets HDF5 read such chunks.
void register_lzf_filter();

}  // namespace spide
