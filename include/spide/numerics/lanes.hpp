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

using Floats = Lanes<float>;
using Doubles = Lanes<double>;

/// The lanes of `tile` that hold a gene: all but in the last tile.
[[nodiscard]] constexpr std::size_t genes_in_tile(std::size_t tile, std::size_t n_genes) {
    const std::size_t left = n_genes - tile * tile_width;
    return left < tile_width ? left : tile_width;
}

/// `value(lane)` for each lane, converted to T.
template <class T, class Function>
[[nodiscard]] Lanes<T> make_lanes(const Function& value) {
    Lanes<T> lanes;
    for (std::size_t lane = 0; lane < tile_width; ++lane) lanes[lane] = static_cast<T>(value(lane));
    return lanes;
}

}  // namespace spide
