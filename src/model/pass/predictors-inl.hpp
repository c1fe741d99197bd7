// How kernels walk a chunk's rows. Highway compiles this once for each target.

#if defined(SPIDE_MODEL_PREDICTORS_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_MODEL_PREDICTORS_INL_HPP
#undef SPIDE_MODEL_PREDICTORS_INL_HPP
#else
#define SPIDE_MODEL_PREDICTORS_INL_HPP
#endif

#include <hwy/cache_control.h>

#include <algorithm>

#include "model/pass/predictors.hpp"
#include "numerics/groups.hpp"
#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

/// The counts of one chunk's rows.
template <class Count>
class ChunkCounts {
public:
    HWY_INLINE ChunkCounts(const std::vector<Lanes<Count>>& tile, const Populations& populations,
                           const Chunk& chunk)
        : counts_(tile.data()),
          cells_(populations.cells().data() + chunk.begin),
          later_cells_(cells_ + std::min(Chunk::max_size, populations.n_rows() - chunk.begin - chunk.size)) {}

    [[nodiscard]] HWY_INLINE UintVec whole(std::size_t row, std::size_t lane) const {
        // A population's cells may lie anywhere, which the CPU's own prefetcher cannot follow.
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

/// All is passed by value, so that no store in the loop can be thought to change it.
template <class Count, class Visit>
HWY_INLINE void walk_rows(ChunkCounts<Count> counts, std::size_t n_rows, std::size_t lane, Visit visit) {
#pragma GCC unroll 2
    for (std::size_t row = 0; row < n_rows; ++row) visit(row, counts(row, lane));
}

/// Calls `visit(row, y)` for each row of the chunk, with the vector of genes that starts at `lane`.
template <class Visit>
HWY_INLINE void for_each_count(const CountMatrix::Tile& tile, const Populations& populations,
                               const Chunk& chunk, std::size_t lane, const Visit& visit) {
    std::visit(
        [&](const auto& cells) {
            walk_rows(ChunkCounts(cells, populations, chunk), chunk.size, lane, visit);
        },
        tile);
}

/// Covariates are taken up to this many at a time, which keeps their slopes in registers.
inline constexpr std::size_t slope_group = 4;

/// The part of predict_rows for the covariates from `first` on.
template <std::size_t Size, class Finish>
HWY_INLINE void add_slopes(const ChunkSource& source, std::size_t first, std::size_t lane, FloatVec shift,
                           Finish finish, Floats* eta) {
    std::array<FloatVec, Size> slopes;
    std::array<const float*, Size> x;
    for (std::size_t k = 0; k < Size; ++k) {
        slopes[k] = load(source.predictor[1 + first + k], lane);
        x[k] = source.populations.centred(first + k) + source.chunk.begin;
    }
    const auto intercept = load(source.predictor[0], lane) + shift;
    const bool is_last = first + Size == source.populations.n_covariates();
    const std::size_t n_rows = source.chunk.size;
#pragma GCC unroll 4
    for (std::size_t row = 0; row < n_rows; ++row) {
        auto sum = first == 0 ? intercept : load(eta[row], lane);
        for (std::size_t k = 0; k < Size; ++k) sum = hn::MulAdd(slopes[k], splat(x[k][row]), sum);
        store(is_last ? finish(sum) : sum, eta[row], lane);
    }
}

/// Writes `finish(shift + η)` for each row, in the vector of genes that starts at `lane`.
template <class Finish>
HWY_INLINE void predict_rows(const ChunkSource& source, std::size_t lane, FloatVec shift,
                             const Finish& finish, Floats* eta) {
    for_each_group<slope_group>(source.populations.n_covariates(), [&](std::size_t first, auto size) {
        add_slopes<size>(source, first, lane, shift, finish, eta);
    });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
