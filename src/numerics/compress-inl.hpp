// Packing some lanes of a vector together. Highway compiles this once for each target.

#if defined(SPIDE_NUMERICS_COMPRESS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_NUMERICS_COMPRESS_INL_HPP
#undef SPIDE_NUMERICS_COMPRESS_INL_HPP
#else
#define SPIDE_NUMERICS_COMPRESS_INL_HPP
#endif

#include <cstdint>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// The 32-bit lanes that `mask` picks, in order, then any values.
template <class Vector, class Mask>
HWY_INLINE Vector compress(Vector values, Mask mask) {
#if HWY_TARGET == HWY_AVX2
    // Highway 1.0.3 has such a table too, but GCC copies it to the stack at every call.
    static constexpr auto picked_lanes = [] {
        std::array<std::array<std::uint8_t, 8>, 256> table{};
        for (std::size_t bits = 0; bits < table.size(); ++bits) {
            for (std::uint8_t lane = 0, n = 0; lane < 8; ++lane) {
                if ((bits >> lane) % 2 == 1) table[bits][n++] = lane;
            }
        }
        return table;
    }();
    const hn::DFromV<Vector> tag;
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(tag, mask, bits.data());
    const auto lanes =
        hn::PromoteTo(IntTag{}, hn::LoadU(hn::Rebind<std::uint8_t, IntTag>{}, picked_lanes[bits[0]].data()));
    return hn::TableLookupLanes(values, hn::IndicesFromVec(tag, lanes));
#else
    return hn::Compress(values, mask);
#endif
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
