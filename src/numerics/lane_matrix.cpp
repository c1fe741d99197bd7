#include "spide/numerics/lane_matrix.hpp"

#include "spide/numerics/arrow_matrix.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/lane_matrix.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

void add_scaled(const LaneMatrix& from, const Doubles& factor, LaneMatrix& to) {
    const std::size_t n = from.n_rows() * from.n_columns();
    for (std::size_t i = 0; i < n; ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += double_step) {
            store(hn::MulAdd(load(factor, lane), load(from(0, i), lane), load(to(0, i), lane)), to(0, i),
                  lane);
        }
    }
}

/// Σ a[k] · b[k · stride]
HWY_INLINE void dot(const Doubles* a, const Doubles* b, std::size_t n, std::size_t stride, Doubles& result) {
    std::array<DoubleVec, tile_width / double_step> sums;
    sums.fill(splat(0.0));
    for (std::size_t k = 0; k < n; ++k) {
        for (std::size_t v = 0; v < sums.size(); ++v) {
            sums[v] = hn::MulAdd(load(a[k], v * double_step), load(b[k * stride], v * double_step), sums[v]);
        }
    }
    for (std::size_t v = 0; v < sums.size(); ++v) store(sums[v], result, v * double_step);
}

void multiply(const LaneMatrix& a, const LaneMatrix& b, LaneMatrix& product) {
    for (std::size_t row = 0; row < a.n_rows(); ++row) {
        for (std::size_t column = 0; column < b.n_columns(); ++column) {
            dot(&a(row, 0), &b(0, column), a.n_columns(), b.n_columns(), product(row, column));
        }
    }
}

void inner(const LaneMatrix& a, const LaneMatrix& b, Doubles& result) {
    dot(&a(0), &b(0), a.n_rows() * a.n_columns(), 1, result);
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(add_scaled);
HWY_EXPORT(multiply);
HWY_EXPORT(inner);

LaneMatrix& LaneMatrix::add(const LaneMatrix& other, const Doubles& factor) {
    HWY_DYNAMIC_DISPATCH(add_scaled)(other, factor, *this);
    return *this;
}

LaneMatrix LaneMatrix::transposed() const {
    LaneMatrix result(n_columns_, n_rows_);
    for (std::size_t a = 0; a < n_rows_; ++a) {
        for (std::size_t b = 0; b < n_columns_; ++b) result(b, a) = (*this)(a, b);
    }
    return result;
}

LaneMatrix LaneMatrix::inverse() const {
    const ArrowShape shape({}, n_rows_);
    ArrowMatrix matrix(shape);
    for (std::size_t a = 0; a < n_rows_; ++a) {
        for (std::size_t b = a; b < n_rows_; ++b) matrix.entries()[shape.entry(a, b)] = (*this)(a, b);
    }
    matrix.factor();
    LaneMatrix result(n_rows_, n_rows_);
    matrix.invert_last(n_rows_, result.entries_);
    return result;
}

LaneMatrix operator+(LaneMatrix a, const LaneMatrix& b) {
    a += b;
    return a;
}

LaneMatrix operator-(LaneMatrix a, const LaneMatrix& b) {
    a -= b;
    return a;
}

LaneMatrix operator*(const LaneMatrix& a, const LaneMatrix& b) {
    LaneMatrix product(a.n_rows(), b.n_columns());
    HWY_DYNAMIC_DISPATCH(multiply)(a, b, product);
    return product;
}

Doubles inner(const LaneMatrix& a, const LaneMatrix& b) {
    Doubles result;
    HWY_DYNAMIC_DISPATCH(inner)(a, b, result);
    return result;
}

}  // namespace spide
#endif
