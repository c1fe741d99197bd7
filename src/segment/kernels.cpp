#include "segment/kernels.hpp"

#include <algorithm>
#include <array>
#include <vector>

#include "spide/numerics/lanes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "segment/kernels.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

using Spectra = std::span<const float* const>;

/// A block of spectra meets a block of centres with all their sums in registers, of which AVX-512 has
/// 32 and AVX2 16. The blocks' sizes do not change any sum.
constexpr std::size_t block_spectra = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr std::size_t block_centres = 5;
/// Several blocks of centres take turns on this many features, which then stay in the L1 cache.
constexpr std::size_t shared_values = 256;

using Block = std::array<const float*, block_spectra>;

/// The spectra from `first` on; past the end, the last is repeated.
template <std::size_t size>
std::array<const float*, size> block_at(Spectra spectra, std::size_t first) {
    std::array<const float*, size> block{};
    for (std::size_t i = 0; i < size; ++i) block[i] = spectra[std::min(first + i, spectra.size() - 1)];
    return block;
}

/// Draws the memory that follows a block into the cache, evenly over all the work on the block, so
/// that loading overlaps arithmetic. It may run past the image, where a prefetch does nothing.
struct Lookahead {
    std::uintptr_t address = 0;
    std::size_t step = 0;

    void advance() {
        __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
        address += step;
    }
};

double sum_of_lanes(const Lanes<float>& lanes) {
    std::array<float, 4> quarter{};
    for (std::size_t i = 0; i < 4; ++i)
        quarter[i] = (lanes[i] + lanes[i + 8]) + (lanes[i + 4] + lanes[i + 12]);
    return (double{quarter[0]} + quarter[2]) + (double{quarter[1]} + quarter[3]);
}

using BlockSums = std::array<std::array<Lanes<float>, block_centres>, block_spectra>;

/// Adds the features from `first` to before `end` to the sums.
template <std::size_t n_centres, bool scaled>
Lookahead sum_block(const Block& spectra, const float* const* centres, const float* scale, std::size_t first,
                    std::size_t end, Lookahead ahead, BlockSums& sums) {
    const FloatTag d;
    for (std::size_t lane = 0; lane < tile_width; lane += hn::Lanes(d)) {
        FloatVec total[block_spectra][n_centres];
        HWY_UNROLL(4)
        for (std::size_t i = 0; i < block_spectra; ++i) {
            HWY_UNROLL(5)
            for (std::size_t c = 0; c < n_centres; ++c) total[i][c] = load(sums[i][c], lane);
        }
        for (std::size_t j = first + lane; j < end; j += tile_width) {
            FloatVec x[block_spectra];
            HWY_UNROLL(4)
            for (std::size_t i = 0; i < block_spectra; ++i) {
                ahead.advance();
                x[i] = hn::Load(d, spectra[i] + j);
                if constexpr (scaled) x[i] = hn::Mul(x[i], hn::Load(d, scale + j));
            }
            HWY_UNROLL(5)
            for (std::size_t c = 0; c < n_centres; ++c) {
                const FloatVec centre = hn::Load(d, centres[c] + j);
                HWY_UNROLL(4)
                for (std::size_t i = 0; i < block_spectra; ++i) {
                    const FloatVec difference = hn::Sub(x[i], centre);
                    total[i][c] = hn::MulAdd(difference, difference, total[i][c]);
                }
            }
        }
        HWY_UNROLL(4)
        for (std::size_t i = 0; i < block_spectra; ++i) {
            HWY_UNROLL(5)
            for (std::size_t c = 0; c < n_centres; ++c) store(total[i][c], sums[i][c], lane);
        }
    }
    return ahead;
}

/// By the number of centres, less one.
template <bool scaled>
constexpr std::array block_kernels{sum_block<1, scaled>, sum_block<2, scaled>, sum_block<3, scaled>,
                                   sum_block<4, scaled>, sum_block<block_centres, scaled>};

void squared_distances_kernel(Spectra spectra, Spectra centres, const float* scale, std::size_t n_tiles,
                              std::span<double> squares) {
    const auto& kernels = scale != nullptr ? block_kernels<true> : block_kernels<false>;
    const std::size_t n_values = n_tiles * tile_width;
    const std::size_t n_groups = (centres.size() + block_centres - 1) / block_centres;
    const std::size_t step = sizeof(FloatVec) / std::max<std::size_t>(n_groups, 1);
    const std::size_t stride = n_groups > 1 ? shared_values : n_values;
    std::vector<BlockSums> sums;
    for (std::size_t first = 0; first < spectra.size(); first += block_spectra) {
        const Block block = block_at<block_spectra>(spectra, first);
        Lookahead ahead{reinterpret_cast<std::uintptr_t>(block.back() + n_values), step};
        sums.assign(n_groups, {});
        for (std::size_t j = 0; j < n_values; j += stride) {
            for (std::size_t c = 0; c < centres.size(); c += block_centres) {
                const auto kernel = kernels[std::min(block_centres, centres.size() - c) - 1];
                ahead = kernel(block, &centres[c], scale, j, std::min(j + stride, n_values), ahead,
                               sums[c / block_centres]);
            }
        }
        for (std::size_t i = first; i < std::min(first + block_spectra, spectra.size()); ++i) {
            for (std::size_t c = 0; c < centres.size(); ++c) {
                squares[i * centres.size() + c] =
                    sum_of_lanes(sums[c / block_centres][i - first][c % block_centres]);
            }
        }
    }
}

/// Adds the spectra, or their squared deviations from `mean`, one after another.
template <bool squared>
void accumulate(Spectra spectra, std::size_t first_value, const double* mean, std::span<double> totals) {
    const DoubleTag d;
    // Several spectra share each load and store of the totals.
    constexpr std::size_t n_together = 4;
    for (std::size_t first = 0; first < spectra.size(); first += n_together) {
        const auto group = block_at<n_together>(spectra, first);
        const auto next = block_at<n_together>(spectra, first + n_together);
        const std::size_t n_spectra = spectra.size() - first;
        for (std::size_t j = 0; j < totals.size(); j += double_step) {
            auto total = hn::LoadU(d, &totals[j]);
            HWY_UNROLL(4)
            for (std::size_t i = 0; i < n_together; ++i) {
                if (i == n_spectra) break;
                __builtin_prefetch(next[i] + first_value + j);
                const auto x =
                    hn::PromoteTo(d, hn::Load(hn::Rebind<float, DoubleTag>{}, group[i] + first_value + j));
                if constexpr (squared) {
                    const auto deviation = x - hn::LoadU(d, mean + first_value + j);
                    total = hn::MulAdd(deviation, deviation, total);
                } else {
                    total += x;
                }
            }
            hn::StoreU(total, d, &totals[j]);
        }
    }
}

void add_spectra_kernel(Spectra spectra, std::size_t first_value, const double* mean,
                        std::span<double> totals) {
    (mean != nullptr ? accumulate<true> : accumulate<false>)(spectra, first_value, mean, totals);
}

}  // namespace
}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(squared_distances_kernel);
HWY_EXPORT(add_spectra_kernel);

void squared_distances(std::span<const float* const> spectra, std::span<const float* const> centres,
                       const float* scale, std::size_t n_tiles, std::span<double> squares) {
    HWY_DYNAMIC_DISPATCH(squared_distances_kernel)(spectra, centres, scale, n_tiles, squares);
}

void add_spectra(std::span<const float* const> spectra, std::size_t first_value, const double* mean,
                 std::span<double> totals) {
    HWY_DYNAMIC_DISPATCH(add_spectra_kernel)(spectra, first_value, mean, totals);
}

}  // namespace spide
#endif
