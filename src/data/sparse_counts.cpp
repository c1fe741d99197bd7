#include "spide/data/sparse_counts.hpp"

#include <hwy/cache_control.h>

#include <algorithm>
#include <numeric>

#include "numerics/blocks.hpp"
#include "spide/data/count_shelf.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "data/sparse_counts.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

template <class Count>
HWY_INLINE UintVec load_widened_counts(const Lanes<Count>& cell, std::size_t lane) {
    if constexpr (sizeof(Count) == sizeof(std::uint32_t)) {
        return load(cell, lane);
    } else {
        return hn::PromoteTo(UintTag{}, hn::LoadU(hn::Rebind<Count, UintTag>{}, cell.data() + lane));
    }
}

/// Calls `visit(row, first gene, counts)` for each vector of each cell, tile after tile.
template <class Visit>
HWY_INLINE void for_each_vector(const CountMatrix& counts, std::span<const std::uint32_t> cells,
                                const Visit& visit) {
    for (std::size_t tile = 0; tile < counts.n_tiles(); ++tile) {
        // The cells lie anywhere in a tile, which the CPU's own prefetcher cannot follow.
        const auto* next = std::get_if<0>(&counts.tile(std::min(tile + 1, counts.n_tiles() - 1)));
        const auto visit_tile = [&](const auto& rows) {
            for (std::size_t row = 0; row < cells.size(); ++row) {
                if (next != nullptr) hwy::Prefetch(&(*next)[cells[row]]);
                for (std::size_t lane = 0; lane < tile_width; lane += float_step)
                    visit(row, tile * tile_width + lane, load_widened_counts(rows[cells[row]], lane));
            }
        };
        std::visit(visit_tile, counts.tile(tile));
    }
}

}  // namespace

void count_entries(const CountMatrix& counts, std::span<const std::uint32_t> cells, std::uint64_t* sizes) {
    for_each_vector(counts, cells, [&](std::size_t row, std::size_t /*gene*/, UintVec values) {
        sizes[row] += hn::CountTrue(UintTag{}, values != splat(0U));
    });
}

/// `ends` come in as the places at which the rows start. Each row needs room for a tile beyond its entries.
void gather_entries(const CountMatrix& counts, std::span<const std::uint32_t> cells, std::uint64_t* ends,
                    std::uint32_t* genes, std::uint32_t* entries) {
    for_each_vector(counts, cells, [&](std::size_t row, std::size_t gene, UintVec values) {
        const UintTag tag;
        const auto is_counted = values != splat(0U);
        const auto numbers = hn::Iota(tag, 0) + splat(static_cast<std::uint32_t>(gene));
        const std::uint64_t end = ends[row];
        hn::StoreU(hn::Compress(numbers, is_counted), tag, genes + end);
        hn::StoreU(hn::Compress(values, is_counted), tag, entries + end);
        ends[row] = end + hn::CountTrue(tag, is_counted);
    });
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(count_entries);
HWY_EXPORT(gather_entries);

namespace {

constexpr std::size_t rows_per_task = 32;

}  // namespace

std::vector<std::uint64_t> sparse_starts(const CountMatrix& counts, std::span<const std::uint32_t> cells) {
    std::vector<std::uint64_t> starts(cells.size() + 1);
    for_blocks(cells.size(), 8 * rows_per_task, [&](std::size_t begin, std::size_t end) {
        HWY_DYNAMIC_DISPATCH(count_entries)(counts, cells.subspan(begin, end - begin), &starts[begin + 1]);
    });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    return starts;
}

SparseCounts sparse_counts(const CountMatrix& counts, std::span<const std::uint32_t> cells) {
    SparseCounts sparse{sparse_starts(counts, cells), {}, {}};
    sparse.genes.resize(sparse.starts.back());
    sparse.counts.resize(sparse.starts.back());
    std::vector<SparseCounts> workspaces(thread_count());
    parallel_for(blocks_for(cells.size(), rows_per_task), [&](std::size_t task, std::size_t thread) {
        const std::size_t first = task * rows_per_task;
        const std::size_t n_rows = std::min(rows_per_task, cells.size() - first);
        const auto size_of = [&](std::size_t i) {
            return sparse.starts[first + i + 1] - sparse.starts[first + i];
        };
        auto& [ends, genes, entries] = workspaces[thread];
        ends.assign(1, 0);
        for (std::size_t i = 0; i < n_rows; ++i) ends.push_back(ends.back() + size_of(i) + tile_width);
        genes.resize(std::max(genes.size(), ends.back()));
        entries.resize(genes.size());
        HWY_DYNAMIC_DISPATCH(gather_entries)
        (counts, cells.subspan(first, n_rows), ends.data(), genes.data(), entries.data());
        for (std::size_t i = 0; i < n_rows; ++i) {
            const std::size_t from = ends[i] - size_of(i);
            std::copy_n(&genes[from], size_of(i), sparse.genes.data() + sparse.starts[first + i]);
            std::copy_n(&entries[from], size_of(i), sparse.counts.data() + sparse.starts[first + i]);
        }
    });
    return sparse;
}

SparseCounts sparse_counts(const Cohort& cohort, std::span<const std::uint32_t> cells) {
    return cohort.shelf ? read_shelf(cohort, cells) : sparse_counts(cohort.counts, cells);
}

std::size_t cells_in_run(const CountMatrix& counts) {
    return std::max<std::size_t>(1, (std::size_t{1} << 20) / (counts.n_genes() + 1));
}

}  // namespace spide
#endif
