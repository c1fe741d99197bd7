#pragma once

#include <array>
#include <cstddef>

namespace spide {

/// Kernels work on tiles of this many genes, one in each SIMD lane, whatever the CPU's vector width.
inline constexpr std::size_t tile_width = 16;

[[nodiscard]] constexpr std::size_t tiles_for(std::size_t n_genes) {
    return (n_genes + tile_width - 1) / tile_width;
}

/// One value for each gene of a tile, aligned for whole-vector loads.
template <class T>
struct alignas(tile_width * sizeof(T)) Lanes : std::array<T, tile_width> {
    [[nodiscard]] static constexpr Lanes all(T value) {
        Lanes lanes{};
        lanes.fill(value);
        return lanes;
    }
};

}  // namespace spide
