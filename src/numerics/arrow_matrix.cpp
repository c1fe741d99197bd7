#include "spide/numerics/arrow_matrix.hpp"

#include <algorithm>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/arrow_matrix.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Calls `visit(column, offset)` for the entries of `row` after the diagonal, `offset` places on from it.
template <class Visit>
HWY_INLINE void for_each_later(const ArrowShape& shape, std::size_t row, const Visit& visit) {
    const std::size_t end = shape.block_end(row);
    const std::size_t n_columns = shape.n_columns();
    std::size_t offset = 1;
    for (std::size_t column = row + 1; column < end; ++column) visit(column, offset++);
    for (std::size_t column = std::max(end, shape.first_border()); column < n_columns; ++column) {
        visit(column, offset++);
    }
}

/// to −= a · b
HWY_INLINE void subtract_product(const Doubles& a, const Doubles& b, Doubles& to) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        store(hn::NegMulAdd(load(a, lane), load(b, lane), load(to, lane)), to, lane);
    }
}

HWY_INLINE Doubles product(const Doubles& a, const Doubles& b) {
    Doubles result;
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        store(load(a, lane) * load(b, lane), result, lane);
    }
    return result;
}

}  // namespace

/// Leaves 1/D on the diagonal, or 0 for a dependent column, and Lᵀ after it.
void factor(const ArrowShape& shape, Doubles* entries, Doubles* least_pivots, double tolerance) {
    for (std::size_t row = 0; row < shape.n_columns(); ++row) {
        least_pivots[row] = product(entries[shape.diagonal(row)], Doubles::all(tolerance));
    }
    for (std::size_t row = 0; row < shape.n_columns(); ++row) {
        Doubles* values = entries + shape.diagonal(row);
        const std::size_t length = shape.diagonal(row + 1) - shape.diagonal(row);
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            const auto pivot = load(values[0], lane);
            store(hn::IfThenElseZero(pivot > load(least_pivots[row], lane), splat(1.0) / pivot), values[0],
                  lane);
        }
        // Each later row is stored as the same columns as the rest of this one.
        for_each_later(shape, row, [&](std::size_t column, std::size_t offset) {
            const Doubles multiplier = product(values[offset], values[0]);
            Doubles* target = entries + shape.diagonal(column);
            for (std::size_t k = offset; k < length; ++k) subtract_product(multiplier, values[k], *target++);
            values[offset] = multiplier;
        });
    }
}

void solve(const ArrowShape& shape, const Doubles* entries, std::span<Doubles> x) {
    const std::size_t first = shape.n_columns() - x.size();
    for (std::size_t row = first; row < shape.n_columns(); ++row) {
        const Doubles* values = entries + shape.diagonal(row);
        const Doubles known = x[row - first];
        for_each_later(shape, row, [&](std::size_t column, std::size_t offset) {
            subtract_product(values[offset], known, x[column - first]);
        });
    }
    for (std::size_t row = shape.n_columns(); row-- > first;) {
        const Doubles* values = entries + shape.diagonal(row);
        Doubles unknown = product(x[row - first], values[0]);
        for_each_later(shape, row, [&](std::size_t column, std::size_t offset) {
            subtract_product(values[offset], x[column - first], unknown);
        });
        x[row - first] = unknown;
    }
}

void add_linked(std::span<const Link> links, const Doubles* from, Doubles* to) {
    for (const Link link : links) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            add_to(load(from[link.from], lane), to[link.to], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(factor);
HWY_EXPORT(solve);
HWY_EXPORT(add_linked);

ArrowShape::ArrowShape(std::span<const std::size_t> block_sizes, std::size_t n_border)
    : first_border_(std::reduce(block_sizes.begin(), block_sizes.end())) {
    const auto add_rows = [&](std::size_t n_rows, std::size_t n_after) {
        block_end_.insert(block_end_.end(), n_rows, block_end_.size() + n_rows);
        for (std::size_t left = n_rows; left > 0; --left)
            row_start_.push_back(row_start_.back() + left + n_after);
    };
    for (const std::size_t size : block_sizes) add_rows(size, n_border);
    add_rows(n_border, 0);
}

std::size_t ArrowShape::entry(std::size_t a, std::size_t b) const {
    const auto [row, column] = std::minmax(a, b);
    const std::size_t skipped = column < block_end_[row] ? 0 : first_border_ - block_end_[row];
    return row_start_[row] + column - row - skipped;
}

ArrowMatrix::ArrowMatrix(const ArrowShape& shape)
    : shape_(&shape), entries_(shape.n_entries()), least_pivots_(shape.n_columns()) {}

void ArrowMatrix::factor(double tolerance) {
    HWY_DYNAMIC_DISPATCH(factor)(*shape_, entries_.data(), least_pivots_.data(), tolerance);
}

void ArrowMatrix::solve(std::span<Doubles> x) const {
    HWY_DYNAMIC_DISPATCH(solve)(*shape_, entries_.data(), x);
}

void ArrowMatrix::invert_last(std::size_t n, std::span<Doubles> inverse) const {
    std::ranges::fill(inverse, Doubles{});
    for (std::size_t row = 0; row < n; ++row) {
        inverse[row * n + row].fill(1);
        solve(inverse.subspan(row * n, n));
    }
}

void add_linked(std::span<const Link> links, std::span<const Doubles> from, std::span<Doubles> to) {
    HWY_DYNAMIC_DISPATCH(add_linked)(links, from.data(), to.data());
}

}  // namespace spide
#endif
