// How kernels read a tile's counts. Highway compiles this once for each target.

#if defined(SPIDE_MODEL_COUNTS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_MODEL_COUNTS_INL_HPP
#undef SPIDE_MODEL_COUNTS_INL_HPP
#else
#define SPIDE_MODEL_COUNTS_INL_HPP
#endif

#include <hwy/cache_control.h>

#include <algorithm>

#include "model/strata.hpp"
#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// The counts of one run's rows.
template <class Count>
class RunCounts {
public:
    HWY_INLINE RunCounts(const std::vector<Lanes<Count>>& tile, const Strata& strata, const Run& run)
        : counts_(tile.data()),
          cells_(strata.cells().data() + run.begin),
          later_cells_(cells_ + std::min(Run::max_size, strata.n_rows() - run.begin - run.size)) {}

    [[nodiscard]] HWY_INLINE UintVec whole(std::size_t row, std::size_t lane) const {
        // A stratum's cells may lie anywhere, which the CPU's own prefetcher cannot follow.
        if (lane == 0) hwy::Prefetch(counts_ + later_cells_[row]);
        const auto stored = hn::LoadU(hn::Rebind<Count, FloatTag>{}, counts_[cells_[row]].data() + lane);
        if constexpr (sizeof(Count) == sizeof(float)) {
            return stored;
        } else {
            return hn::PromoteTo(UintTag{}, stored);
        }
    }

    [[nodiscard]] HWY_INLINE FloatVec operator()(std::size_t row, std::size_t lane) const {
        if constexpr (sizeof(Count) == sizeof(float)) {
            return hn::ConvertTo(FloatTag{}, whole(row, lane));
        } else {
            return hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, whole(row, lane)));
        }
    }

private:
    const Lanes<Count>* counts_;
    const std::uint32_t* cells_;
    const std::uint32_t* later_cells_;
};

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
