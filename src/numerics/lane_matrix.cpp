#include "spide/numerics/lane_matrix.hpp"

#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/lane_matrix.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// One block of a product, whose sums stay in registers.
template <std::size_t Rows, std::size_t Columns>
HWY_INLINE void multiply_block(const Doubles* a, const Doubles* b, std::size_t depth, std::size_t width,
                               Doubles* product) {
    for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
        std::array<DoubleVec, Rows * Columns> sums;
        sums.fill(splat(0.0));
        for (std::size_t k = 0; k < depth; ++k) {
#pragma GCC unroll 9
            for (std::size_t i = 0; i < sums.size(); ++i) {
                sums[i] = hn::MulAdd(load(a[i / Columns * depth + k], lane),
                                     load(b[k * width + i % Columns], lane), sums[i]);
            }
        }
#pragma GCC unroll 9
        for (std::size_t i = 0; i < sums.size(); ++i)
            store(sums[i], product[i / Columns * width + i % Columns], lane);
    }
}

}  // namespace

/// sum = a + sign · b
void add(std::span<const Doubles> a, double sign, const Doubles* b, Doubles* sum) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            store(hn::MulAdd(splat(sign), load(b[i], lane), load(a[i], lane)), sum[i], lane);
    }
}

void scale(std::span<const Doubles> a, const Doubles& factor, Doubles* scaled) {
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step)
            store(load(a[i], lane) * load(factor, lane), scaled[i], lane);
    }
}

void transpose(const Doubles* from, std::size_t n_rows, std::size_t n_columns, Doubles* to) {
    for (std::size_t a = 0; a < n_rows; ++a) {
        for (std::size_t b = 0; b < n_columns; ++b, ++from) {
            for (std::size_t lane = 0; lane < tile_width; lane += double_step)
                store(load(*from, lane), to[b * n_rows + a], lane);
        }
    }
}

void multiply(const LaneMatrix& a, const LaneMatrix& b, LaneMatrix& product) {
    constexpr std::size_t block = 3;
    for_each_group<block>(a.n_rows(), [&](std::size_t row, auto n_rows) {
        for_each_group<block>(b.n_columns(), [&](std::size_t column, auto n_columns) {
            multiply_block<decltype(n_rows)::value, n_columns>(&a(row, 0), &b(0, column), a.n_columns(),
                                                               b.n_columns(), &product(row, column));
        });
    });
}

/// Borders the inverse of the leading block with one more row and column at a time.
void invert(const Doubles* matrix, std::size_t n, Doubles* inverse) {
    // The share of its diagonal that a column must keep after those before it.
    constexpr double tolerance = 1e-15;
    for (std::size_t k = 0; k < n; ++k) {
        const Doubles* border = matrix + k * n;
        Doubles* row = inverse + k * n;
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            auto pivot = load(border[k], lane);
            for (std::size_t a = 0; a < k; ++a) {
                auto solved = splat(0.0);
                for (std::size_t b = 0; b < k; ++b)
                    solved = hn::MulAdd(load(inverse[a * n + b], lane), load(border[b], lane), solved);
                store(solved, row[a], lane);
                pivot = hn::NegMulAdd(solved, load(border[a], lane), pivot);
            }
            const auto corner =
                hn::IfThenElseZero(pivot > splat(tolerance) * load(border[k], lane), splat(1.0) / pivot);
            store(corner, row[k], lane);
            for (std::size_t a = k; a-- > 0;) {
                const auto edge = hn::Neg(corner) * load(row[a], lane);
                for (std::size_t b = 0; b <= a; ++b) {
                    const auto entry =
                        hn::NegMulAdd(edge, load(row[b], lane), load(inverse[a * n + b], lane));
                    store(entry, inverse[a * n + b], lane);
                    store(entry, inverse[b * n + a], lane);
                }
                store(edge, row[a], lane);
                store(edge, inverse[a * n + k], lane);
            }
        }
    }
}

void inner(std::span<const Doubles> a, const Doubles* b, Doubles& result) {
    std::array<DoubleVec, tile_width / double_step> sums;
    sums.fill(splat(0.0));
    for (std::size_t i = 0; i < a.size(); ++i) {
        for (std::size_t v = 0; v < sums.size(); ++v)
            sums[v] = hn::MulAdd(load(a[i], v * double_step), load(b[i], v * double_step), sums[v]);
    }
    for (std::size_t v = 0; v < sums.size(); ++v) store(sums[v], result, v * double_step);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add);
HWY_EXPORT(scale);
HWY_EXPORT(transpose);
HWY_EXPORT(multiply);
HWY_EXPORT(invert);
HWY_EXPORT(inner);

LaneMatrix& LaneMatrix::operator+=(const LaneMatrix& other) {
    HWY_DYNAMIC_DISPATCH(add)(entries(), 1, other.entries_, entries_);
    return *this;
}

LaneMatrix& LaneMatrix::operator-=(const LaneMatrix& other) {
    HWY_DYNAMIC_DISPATCH(add)(entries(), -1, other.entries_, entries_);
    return *this;
}

LaneMatrix LaneMatrix::transposed() const {
    LaneMatrix result = unset(n_columns_, n_rows_);
    HWY_DYNAMIC_DISPATCH(transpose)(entries_, n_rows_, n_columns_, result.entries_);
    return result;
}

LaneMatrix LaneMatrix::inverse() const {
    LaneMatrix result = unset(n_rows_, n_rows_);
    HWY_DYNAMIC_DISPATCH(invert)(entries_, n_rows_, result.entries_);
    return result;
}

LaneMatrix operator+(const LaneMatrix& a, const LaneMatrix& b) {
    LaneMatrix sum = LaneMatrix::unset(a.n_rows(), a.n_columns());
    HWY_DYNAMIC_DISPATCH(add)(a.entries(), 1, b.entries().data(), sum.entries().data());
    return sum;
}

LaneMatrix operator-(const LaneMatrix& a, const LaneMatrix& b) {
    LaneMatrix difference = LaneMatrix::unset(a.n_rows(), a.n_columns());
    HWY_DYNAMIC_DISPATCH(add)(a.entries(), -1, b.entries().data(), difference.entries().data());
    return difference;
}

LaneMatrix operator*(const LaneMatrix& a, const LaneMatrix& b) {
    LaneMatrix product = LaneMatrix::unset(a.n_rows(), b.n_columns());
    HWY_DYNAMIC_DISPATCH(multiply)(a, b, product);
    return product;
}

LaneMatrix operator*(const LaneMatrix& a, const Doubles& factor) {
    LaneMatrix scaled = LaneMatrix::unset(a.n_rows(), a.n_columns());
    HWY_DYNAMIC_DISPATCH(scale)(a.entries(), factor, scaled.entries().data());
    return scaled;
}

Doubles inner(const LaneMatrix& a, const LaneMatrix& b) {
    Doubles result;
    HWY_DYNAMIC_DISPATCH(inner)(a.entries(), b.entries().data(), result);
    return result;
}

}  // namespace spide
#endif
