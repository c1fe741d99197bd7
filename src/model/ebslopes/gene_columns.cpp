#include "model/ebslopes/gene_columns.hpp"

#include <algorithm>
#include <numeric>

#include "numerics/blocks.hpp"
#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "model/ebslopes/gene_columns.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

constexpr std::size_t tile_vectors = tile_width / float_step;

/// Few enough tiles for single-precision sums to stay accurate, and for many columns to stay in the cache.
constexpr std::size_t chunk_tiles = 64;

/// Adds Σ left · right over a chunk to one sum for each of `Width` columns.
template <std::size_t Width>
HWY_INLINE void add_dot_products(std::span<const Floats> left, ColumnSpan right, std::size_t first_tile,
                                 double* sums) {
    std::array<FloatVec, Width * tile_vectors> parts;
    parts.fill(splat(0.0F));
    for (std::size_t t = 0; t < left.size(); ++t) {
#pragma GCC unroll 8
        for (std::size_t i = 0; i < parts.size(); ++i) {
            const std::size_t lane = i % tile_vectors * float_step;
            parts[i] = hn::MulAdd(load(left[t], lane),
                                  load(right[i / tile_vectors].tile(first_tile + t), lane), parts[i]);
        }
    }
    std::array<Floats, Width> lanes;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < parts.size(); ++i)
        store(parts[i], lanes[i / tile_vectors], i % tile_vectors * float_step);
    for (std::size_t j = 0; j < Width; ++j)
        sums[j] += std::accumulate(lanes[j].begin(), lanes[j].end(), 0.0F);
}

}  // namespace

/// `coefficients` holds one result's after another.
void combine(ColumnSpan columns, const float* coefficients, std::span<GeneColumn> result, ColumnSpan base) {
    constexpr std::size_t n_vectors = GeneColumn::strip * tile_vectors;
    for (std::size_t first = 0; first < result[0].n_tiles(); first += GeneColumn::strip) {
        const auto vector_of = [first](const GeneColumn& column, std::size_t v) {
            return load(column.tile(first + v / tile_vectors), v % tile_vectors * float_step);
        };
        const float* coefficient = coefficients;
        for (std::size_t j = 0; j < result.size(); ++j) {
            std::array<FloatVec, n_vectors> sums;
#pragma GCC unroll 8
            for (std::size_t v = 0; v < n_vectors; ++v)
                sums[v] = base.empty() ? splat(0.0F) : vector_of(base[j], v);
            for (const GeneColumn& column : columns) {
                const auto factor = splat(*coefficient++);
#pragma GCC unroll 8
                for (std::size_t v = 0; v < n_vectors; ++v)
                    sums[v] = hn::MulAdd(factor, vector_of(column, v), sums[v]);
            }
            Floats* const to = &result[j].tile(first);
#pragma GCC unroll 8
            for (std::size_t v = 0; v < n_vectors; ++v)
                store(sums[v], to[v / tile_vectors], v % tile_vectors * float_step);
        }
    }
}

/// `sums` holds one left column's after another.
void add_cross_products(ColumnSpan left, const GeneColumn& weights, ColumnSpan right, double* sums) {
    std::array<Floats, chunk_tiles> buffer;
    for (std::size_t first = 0; first < weights.n_tiles(); first += chunk_tiles) {
        const std::span weighted{buffer.data(), std::min(chunk_tiles, weights.n_tiles() - first)};
        for (std::size_t i = 0; i < left.size(); ++i) {
            for (std::size_t t = 0; t < weighted.size(); ++t) {
                for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
                    store(load(left[i].tile(first + t), lane) * load(weights.tile(first + t), lane),
                          weighted[t], lane);
                }
            }
            for_each_group<4>(right.size(), [&](std::size_t j, auto width) {
                add_dot_products<width>(weighted, right.subspan(j), first, sums + i * right.size() + j);
            });
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(combine);
HWY_EXPORT(add_cross_products);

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
    HWY_DYNAMIC_DISPATCH(add_cross_products)(left, weights, right, sums.data());
    return sums.transpose();
}

Eigen::MatrixXd gram_matrix(ColumnSpan columns, const GeneColumn& weights) {
    constexpr std::size_t rows_per_task = 8;
    Eigen::MatrixXd lower(std::ssize(columns), std::ssize(columns));
    for_blocks(columns.size(), rows_per_task, [&](std::size_t begin, std::size_t end) {
        const auto rows = cross_products(columns.subspan(begin, end - begin), weights, columns.first(end));
        lower.block(static_cast<Eigen::Index>(begin), 0, rows.rows(), rows.cols()) = rows;
    });
    return lower.selfadjointView<Eigen::Lower>();
}

}  // namespace spide
#endif
