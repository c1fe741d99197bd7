#include "model/pass/count_tally.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/pass/count_tally.cpp"
#include <hwy/foreach_target.h>

#include "model/pass/predictors-inl.hpp"
#include "numerics/compress-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Most counts are at most this, and are tallied in registers. The rest are listed, and tallied one by one.
constexpr std::uint32_t largest_common = 4;
constexpr std::uint32_t largest_tallied = 2047;

template <class Count>
void tally_chunk(ChunkCounts<Count> counts, std::size_t n_rows, Doubles& total, CountTally& tally) {
    std::array<std::uint32_t, (Chunk::max_size + 1) * tile_width> listed;
    std::array<std::uint32_t, listed.size()> listed_lanes;
    std::size_t n_listed = 0;
    Floats common_total;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        const auto lanes = hn::Iota(UintTag{}, static_cast<std::uint32_t>(lane));
        std::array<UintVec, largest_common> n_cells;
        n_cells.fill(splat(0U));
        for (std::size_t i = 0; i < n_rows; ++i) {
            const auto count = counts.whole(i, lane);
            for (std::uint32_t k = 0; k < largest_common; ++k)
                n_cells[k] = hn::IfThenElse(count == splat(k + 1), n_cells[k] + splat(1U), n_cells[k]);
            const auto rare = count > splat(largest_common);
            hn::StoreU(compress(count, rare), UintTag{}, &listed[n_listed]);
            hn::StoreU(compress(lanes, rare), UintTag{}, &listed_lanes[n_listed]);
            n_listed += hn::CountTrue(UintTag{}, rare);
        }
        auto sum = splat(0U);
        for (std::uint32_t k = 0; k < largest_common; ++k) {
            add_to(n_cells[k], tally.table[k + 1], lane);
            sum = sum + n_cells[k] * splat(k + 1);
        }
        store(hn::ConvertTo(FloatTag{}, hn::BitCast(IntTag{}, sum)), common_total, lane);
    }
    add_widened(common_total, total);
    for (std::size_t i = 0; i < n_listed; ++i) {
        const std::uint32_t count = listed[i];
        total[listed_lanes[i]] += count;
        if (count > largest_tallied) {
            tally.large[listed_lanes[i]].push_back(count);
            continue;
        }
        if (count >= tally.table.size()) tally.table.resize(count + 1);
        ++tally.table[count][listed_lanes[i]];
    }
}

}  // namespace

void tally_counts(const CountMatrix::Tile& tile, const Populations& populations, CountTally& tally) {
    std::visit(
        [&]<class Count>(const std::vector<Lanes<Count>>& cells) {
            tally.table.resize(largest_common + 1);
            tally.population_totals.resize(populations.all().size());
            for (const Chunk& chunk : populations.chunks())
                tally_chunk(ChunkCounts(cells, populations, chunk), chunk.size,
                            tally.population_totals[chunk.population], tally);
        },
        tile);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(tally_counts);

CountTally tally_counts(const CountMatrix::Tile& tile, const Populations& populations) {
    CountTally tally;
    HWY_DYNAMIC_DISPATCH(tally_counts)(tile, populations, tally);

    return tally;
}

}  // namespace spide
#endif
