#include "simulate/lane_normals.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simulate/lane_normals.cpp"
#include <hwy/foreach_target.h>

#include "simulate/box_muller-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void add_normals(const TileStreams& streams, float sd, std::span<Floats> rows) {
    const auto subindex = splat(static_cast<std::uint32_t>(streams.subindex));
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto genes = hn::Iota(UintTag{}, static_cast<std::uint32_t>(streams.first_gene + lane));
        std::array<UintVec, 4> bits;
        for (std::size_t row = 0; row < rows.size(); row += 2) {
            const std::size_t word = row % bits.size();
            if (word == 0) {
                bits = random_bits(streams.seed, streams.purpose, genes, subindex,
                                   static_cast<std::uint32_t>(row / bits.size()));
            }
            const NormalPair normals = normal_pair(bits[word], bits[word + 1], sd);
            add_to(normals.x, rows[row], lane);
            if (row + 1 < rows.size()) add_to(normals.y, rows[row + 1], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_normals);

void add_normals(const TileStreams& streams, double sd, std::span<Floats> rows) {
    HWY_DYNAMIC_DISPATCH(add_normals)(streams, static_cast<float>(sd), rows);
}

}  // namespace spide
#endif
