// How kernels walk a run's rows. Highway compiles this once for each target.

#if defined(SPIDE_MODEL_SWEEP_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_MODEL_SWEEP_INL_HPP
#undef SPIDE_MODEL_SWEEP_INL_HPP
#else
#define SPIDE_MODEL_SWEEP_INL_HPP
#endif

#include <hwy/cache_control.h>

#include <algorithm>

#include "model/sweep.hpp"
#include "numerics/groups.hpp"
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
        hwy::Prefetch(counts_ + later_cells_[row]);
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

/// Covariates are taken up to this many at a time, which keeps their slopes in registers.
inline constexpr std::size_t slope_group = 4;

/// The part of η that one group of covariates gives, for one vector of genes.
template <std::size_t Size>
class SlopeGroup {
public:
    HWY_INLINE SlopeGroup(const RunSource& source, std::size_t first, std::size_t lane) {
        for (std::size_t k = 0; k < Size; ++k) {
            slopes_[k] = load(source.predictor[1 + first + k], lane);
            x_[k] = source.strata.centred(first + k) + source.run.begin;
        }
    }

    [[nodiscard]] HWY_INLINE FloatVec added_to(FloatVec eta, std::size_t row) const {
        for (std::size_t k = 0; k < Size; ++k) eta = hn::MulAdd(slopes_[k], splat(x_[k][row]), eta);
        return eta;
    }

private:
    std::array<FloatVec, Size> slopes_;
    std::array<const float*, Size> x_;
};

/// All is passed by value, so that no store in the loop can be thought to change it.
template <class Count, class EtaOf, class Visit>
HWY_INLINE void walk_rows(RunCounts<Count> counts, std::size_t n_rows, std::size_t lane, EtaOf eta_of,
                          Visit visit) {
#pragma GCC unroll 2
    for (std::size_t row = 0; row < n_rows; ++row) visit(row, counts(row, lane), eta_of(row));
}

/// Calls `visit(row, y, shift + η)` for each row, with the vector of genes that starts at `lane`. A few
/// slopes are applied on the way, where the caller's arithmetic hides their loads. More take a pass of their
/// own.
template <class Visit>
HWY_INLINE void for_each_row(const RunSource& source, std::size_t lane, FloatVec shift, Visit visit) {
    const auto walk = [&](auto eta_of) {
        std::visit(
            [&](const auto& cells) {
                walk_rows(RunCounts(cells, source.strata, source.run), source.run.size, lane, eta_of, visit);
            },
            source.counts);
    };
    const auto intercept = load(source.predictor[0], lane) + shift;
    const float* offsets = source.strata.offsets().data() + source.run.begin;
    const std::size_t n_slopes = source.strata.n_covariates();
    if (n_slopes <= slope_group) {
        for_each_group<slope_group>(n_slopes, [&](std::size_t /*first*/, auto size) {
            walk([=, group = SlopeGroup<size>(source, 0, lane)](std::size_t row) {
                return group.added_to(intercept + splat(offsets[row]), row);
            });
        });
        return;
    }
    std::array<FloatVec, Run::max_size> buffer;
    FloatVec* eta = buffer.data();
    const std::size_t n = source.run.size;
    for_each_group<slope_group>(n_slopes, [&](std::size_t first, auto size) {
        const SlopeGroup<size> group(source, first, lane);
        for (std::size_t row = 0; row < n; ++row)
            eta[row] = group.added_to(first == 0 ? intercept + splat(offsets[row]) : eta[row], row);
    });
    walk([eta](std::size_t row) { return eta[row]; });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
