#include "io/hdf5/lzf_filter.hpp"

#include <lzf.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <limits>

#include "io/hdf5/calls.hpp"

namespace spide {
namespace {

constexpr H5Z_filter_t lzf_filter_id = 32000;

/// As HDF5 calls it: replaces `*buffer` and returns the bytes now in it, or 0 on failure.
std::size_t lzf_filter(unsigned flags, std::size_t n_parameters, const unsigned* parameters,
                       std::size_t n_bytes, std::size_t* buffer_size, void** buffer) try {
    if ((flags & H5Z_FLAG_REVERSE) == 0) return 0;
    const auto bytes =
        unpack_lzf({static_cast<const std::byte*>(*buffer), n_bytes}, n_parameters > 2 ? parameters[2] : 0);
    void* copy = bytes.empty() ? nullptr : H5allocate_memory(bytes.size(), /*clear=*/false);
    if (copy == nullptr) return 0;
    H5free_memory(*buffer);
    *buffer = std::memcpy(copy, bytes.data(), bytes.size());
    return *buffer_size = bytes.size();
} catch (const std::bad_alloc&) {
    return 0;
}

}  // namespace

std::vector<std::byte> unpack_lzf(std::span<const std::byte> packed, std::size_t least_size) {
    // Three bytes can stand for 264 at most.
    const std::size_t most = std::min<std::size_t>(88 * packed.size(), std::numeric_limits<unsigned>::max());
    if (packed.empty() || packed.size() > most || least_size > most) return {};
    for (std::size_t room = std::max(least_size, packed.size());; room = std::min(2 * room, most)) {
        std::vector<std::byte> bytes(room);
        errno = 0;
        const std::size_t size = lzf_decompress(packed.data(), static_cast<unsigned>(packed.size()),
                                                bytes.data(), static_cast<unsigned>(room));
        if (size == 0 && errno == E2BIG && room < most) continue;
        bytes.resize(size < least_size ? 0 : size);
        return bytes;
    }
}

void register_lzf_filter() {
    static const H5Z_class2_t filter{
        H5Z_CLASS_T_VERS, lzf_filter_id, /*encoder_present=*/0, /*decoder_present=*/1, "lzf", nullptr,
        nullptr,          lzf_filter};
    checked(H5Zregister(&filter), "H5Zregister");
}

}  // namespace spide
