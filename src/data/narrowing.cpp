#include "data/narrowing.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/narrowing.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

template <class Count>
std::uint32_t narrow(std::span<const Lanes<std::uint32_t>> from, Lanes<Count>* to) {
    const hn::Rebind<Count, UintTag> tag;
    auto largest = splat(0U);
    for (const Lanes<std::uint32_t>& cell : from) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto counts = load(cell, lane);
            largest = hn::Max(largest, counts);
            if constexpr (sizeof(Count) == sizeof(std::uint32_t)) {
                store(counts, *to, lane);
            } else {
                hn::StoreU(hn::DemoteTo(tag, hn::BitCast(IntTag{}, counts)), tag, to->data() + lane);
            }
        }
        ++to;
    }
    return hn::GetLane(hn::MaxOfLanes(UintTag{}, largest));
}

}  // namespace

std::uint32_t narrow_into(CountMatrix::Tile& tile, std::size_t first_cell,
                          std::span<const Lanes<std::uint32_t>> counts) {
    return std::visit([&](auto& cells) { return narrow(counts, cells.data() + first_cell); }, tile);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(narrow_into);

std::uint32_t narrow_into(CountMatrix::Tile& tile, std::size_t first_cell,
                          std::span<const Lanes<std::uint32_t>> counts) {
    return HWY_DYNAMIC_DISPATCH(narrow_into)(tile, first_cell, counts);
}

}  // namespace spide
#endif
