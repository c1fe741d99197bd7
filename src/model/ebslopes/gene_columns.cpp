#include "model/ebslopes/gene_columns.hpp"

#include <hwy/cache_control.h>

#include <algorithm>

#include "numerics/blocks.hpp"
#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/gene_columns.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// The kernels keep blocks of sums in registers, of which AVX-512 has twice as many.
constexpr bool is_wide = float_step == tile_width;

/// Few enough tiles for single-precision sums to stay accurate, and for many columns to stay in the cache.
constexpr std::size_t chunk_tiles = 128;

/// In the same order on every target.
HWY_INLINE float halving_sum(const Floats& lanes) {
    const hn::CappedTag<float, 4> quarter;
    std::array<float, 4> sums;
    for (std::size_t i = 0; i < sums.size(); i += hn::Lanes(quarter)) {
        const auto part = [&](std::size_t first) { return hn::LoadU(quarter, &lanes[first + i]); };
        hn::StoreU((part(0) + part(8)) + (part(4) + part(12)), quarter, &sums[i]);
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

/// Adds Σ left · weights · right over some tiles to `Height` rows of `Width` sums.
template <std::size_t Height, std::size_t Width>
HWY_INLINE void add_dot_products(ColumnSpan left, std::span<const Floats> weights, ColumnSpan right,
                                 std::size_t first_tile, double* sums, std::size_t row_size) {
    std::array<const Floats*, Height> rows;
    std::array<const Floats*, Width> columns;
    for (std::size_t i = 0; i < Height; ++i) rows[i] = &left[i].tile(first_tile);
    for (std::size_t j = 0; j < Width; ++j) columns[j] = &right[j].tile(first_tile);
    std::array<Floats, Height * Width> lanes;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        std::array<FloatVec, Height * Width> parts;
#pragma GCC unroll 20
        for (std::size_t i = 0; i < Height * Width; ++i) parts[i] = splat(0.0F);
        for (std::size_t t = 0; t < weights.size(); ++t) {
            std::array<FloatVec, Height> weighted;
#pragma GCC unroll 4
            for (std::size_t i = 0; i < Height; ++i)
                weighted[i] = load(rows[i][t], lane) * load(weights[t], lane);
#pragma GCC unroll 5
            for (std::size_t j = 0; j < Width; ++j) {
                const auto other = load(columns[j][t], lane);
#pragma GCC unroll 4
                for (std::size_t i = 0; i < Height; ++i)
                    parts[i * Width + j] = hn::MulAdd(weighted[i], other, parts[i * Width + j]);
            }
        }
#pragma GCC unroll 20
        for (std::size_t i = 0; i < Height * Width; ++i) store(parts[i], lanes[i], lane);
    }
    for (std::size_t i = 0; i < lanes.size(); ++i)
        sums[i / Width * row_size + i % Width] += halving_sum(lanes[i]);
}

/// One strip of `Width` columns of the result.
template <std::size_t Width>
HWY_INLINE void combine_strip(ColumnSpan columns, const float* coefficients, std::span<GeneColumn> result,
                              ColumnSpan base, std::size_t first, std::size_t lane) {
    constexpr std::size_t strip = GeneColumn::strip;
    std::array<FloatVec, Width * strip> sums;
#pragma GCC unroll 20
    for (std::size_t i = 0; i < Width * strip; ++i)
        sums[i] = base.empty() ? splat(0.0F) : load(base[i / strip].tile(first + i % strip), lane);
    for (const GeneColumn& column : columns) {
        const Floats* const own = &column.tile(first);
        std::array<FloatVec, strip> values;
#pragma GCC unroll 4
        for (std::size_t t = 0; t < strip; ++t) values[t] = load(own[t], lane);
#pragma GCC unroll 20
        for (std::size_t i = 0; i < Width * strip; ++i)
            sums[i] = hn::MulAdd(splat(coefficients[i / strip * columns.size()]), values[i % strip], sums[i]);
        ++coefficients;
    }
    std::array<Floats*, Width> to;
    for (std::size_t j = 0; j < Width; ++j) to[j] = &result[j].tile(first);
#pragma GCC unroll 20
    for (std::size_t i = 0; i < Width * strip; ++i) store(sums[i], to[i / strip][i % strip], lane);
}

}  // namespace

/// `coefficients` holds one result's after another.
void combine(ColumnSpan columns, const float* coefficients, std::span<GeneColumn> result, ColumnSpan base) {
    for (std::size_t first = 0; first < result[0].n_tiles(); first += GeneColumn::strip) {
        for_each_group<is_wide ? 5 : 2>(result.size(), [&](std::size_t j, auto width) {
            for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
                combine_strip<width>(columns, coefficients + j * columns.size(), result.subspan(j),
                                     base.empty() ? base : base.subspan(j), first, lane);
            }
        });
    }
}

/// `sums` holds one left column's after another. With `is_symmetric`, only the lower triangle is whole.
void add_cross_products(ColumnSpan left, const GeneColumn& weights, ColumnSpan right, bool is_symmetric,
                        double* sums) {
    for (std::size_t first = 0; first < weights.n_tiles(); first += chunk_tiles) {
        const std::span own{&weights.tile(first), std::min(chunk_tiles, weights.n_tiles() - first)};
        for_each_group<is_wide ? 4 : 3>(left.size(), [&](std::size_t i, auto height) {
            for_each_group<is_wide ? 5 : 3>(
                is_symmetric ? i + height : right.size(), [&](std::size_t j, auto width) {
                    add_dot_products<height, width>(left.subspan(i), own, right.subspan(j), first,
                                                    sums + i * right.size() + j, right.size());
                });
        });
    }
}

/// The part of gram_times that the tiles from `begin` up to `end` have. Each strip is read twice in a row.
void gram_times_part(ColumnSpan columns, const GeneColumn& weights, const float* vector, std::size_t begin,
                     std::size_t end, float* product) {
    constexpr std::size_t strip = GeneColumn::strip;
    std::vector<Floats> sums(columns.size());
    for (std::size_t first = begin; first < end; first += strip) {
        const std::size_t next = std::min(first + strip, end - strip);
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            std::array<FloatVec, strip> genes;
            genes.fill(splat(0.0F));
            for (std::size_t j = 0; j < columns.size(); ++j) {
#pragma GCC unroll 4
                for (std::size_t t = 0; t < strip; ++t)
                    genes[t] = hn::MulAdd(splat(vector[j]), load(columns[j].tile(first + t), lane), genes[t]);
            }
            for (std::size_t t = 0; t < strip; ++t) genes[t] *= load(weights.tile(first + t), lane);
            for (std::size_t j = 0; j < columns.size(); ++j) {
                auto sum = load(sums[j], lane);
#pragma GCC unroll 4
                for (std::size_t t = 0; t < strip; ++t) {
                    hwy::Prefetch(&columns[j].tile(next + t));
                    sum = hn::MulAdd(genes[t], load(columns[j].tile(first + t), lane), sum);
                }
                store(sum, sums[j], lane);
            }
        }
    }
    for (const Floats& sum : sums) *product++ = halving_sum(sum);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(combine);
HWY_EXPORT(add_cross_products);
HWY_EXPORT(gram_times_part);

GeneColumns blank_columns(std::size_t n_columns, std::size_t n_genes) {
    GeneColumns columns(n_columns);
    for_blocks(n_columns, 16, [&](std::size_t begin, std::size_t end) {
        for (std::size_t i = begin; i < end; ++i) columns[i] = GeneColumn(n_genes);
    });
    return columns;
}

void combine(ColumnSpan columns, const Eigen::MatrixXd& coefficients, std::span<GeneColumn> result,
             ColumnSpan base) {
    if (coefficients.cols() == 0) return;
    const Eigen::MatrixXf narrow = coefficients.cast<float>();
    HWY_DYNAMIC_DISPATCH(combine)
    (columns, narrow.data(), result.first(static_cast<std::size_t>(narrow.cols())), base);
}

Eigen::MatrixXd cross_products(ColumnSpan left, const GeneColumn& weights, ColumnSpan right) {
    Eigen::MatrixXd sums = Eigen::MatrixXd::Zero(std::ssize(right), std::ssize(left));
    const bool is_symmetric = left.data() == right.data() && left.size() == right.size();
    HWY_DYNAMIC_DISPATCH(add_cross_products)(left, weights, right, is_symmetric, sums.data());
    if (is_symmetric) return sums.selfadjointView<Eigen::Upper>();
    return sums.transpose();
}

Eigen::VectorXd gram_times(ColumnSpan columns, const GeneColumn& weights, const Eigen::VectorXd& vector) {
    constexpr std::size_t tiles_per_task = 4 * GeneColumn::strip;
    const Eigen::VectorXf narrow = vector.cast<float>();
    Eigen::MatrixXf parts(columns.size(), blocks_for(weights.n_tiles(), tiles_per_task));
    for_blocks(weights.n_tiles(), tiles_per_task, [&](std::size_t begin, std::size_t end) {
        HWY_DYNAMIC_DISPATCH(gram_times_part)
        (columns, weights, narrow.data(), begin, end, parts.data() + begin / tiles_per_task * columns.size());
    });
    return parts.cast<double>().rowwise().sum();
}

}  // namespace spide
#endif
