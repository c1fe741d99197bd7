#include "numerics/lane_matrices.hpp"

#include <algorithm>

#include "numerics/groups.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/lane_matrices.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {
namespace {

/// Enough independent sums to hide the latency of a multiply-add.
constexpr std::size_t sums_in_flight = 10;

template <bool Adds>
HWY_INLINE void multiply_rows(const SharedMatrix matrix, const Floats* vector, Floats* product) {
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_group<sums_in_flight>(matrix.n_rows, [&](std::size_t row, auto size) {
            std::array<FloatVec, size> sums;
#pragma GCC unroll 10
            for (std::size_t i = 0; i < size.value; ++i)
                sums[i] = Adds ? load(product[row + i], lane) : splat(0.0F);
            const float* column = matrix.data + row * matrix.row_step;
            for (std::size_t j = 0; j < matrix.n_columns; ++j, column += matrix.column_step) {
                const auto entry = load(vector[j], lane);
#pragma GCC unroll 10
                for (std::size_t i = 0; i < size.value; ++i)
                    sums[i] = hn::MulAdd(splat(column[i * matrix.row_step]), entry, sums[i]);
            }
#pragma GCC unroll 10
            for (std::size_t i = 0; i < size.value; ++i) store(sums[i], product[row + i], lane);
        });
    }
}

/// The inverse of a lower triangle that has the inverses of its diagonal entries.
void invert_triangle(const Floats* factor, std::size_t n, Floats* inverse) {
    for (std::size_t a = 0; a < n; ++a) {
        const Floats* const own = factor + packed_size(a);
        Floats* const row = inverse + packed_size(a);
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto scale = load(own[a], lane);
            for_each_group<6>(a, [&](std::size_t first, auto size) {
                std::array<FloatVec, size> sums;
                sums.fill(splat(0.0F));
                for (std::size_t k = first; k < a; ++k) {
                    const auto entry = load(own[k], lane);
                    const Floats* const earlier = inverse + packed_size(k) + first;
#pragma GCC unroll 6
                    for (std::size_t i = 0; i < size.value; ++i) {
                        if (first + i <= k) sums[i] = hn::NegMulAdd(entry, load(earlier[i], lane), sums[i]);
                    }
                }
#pragma GCC unroll 6
                for (std::size_t i = 0; i < size.value; ++i) store(sums[i] * scale, row[first + i], lane);
            });
            store(scale, row[a], lane);
        }
    }
}

}  // namespace

void multiply_shared(const SharedMatrix& matrix, const Floats* vector, Floats* product) {
    multiply_rows<false>(matrix, vector, product);
}

void add_product(const SharedMatrix& matrix, const Floats* vector, Floats* sum) {
    multiply_rows<true>(matrix, vector, sum);
}

void add_outer_product(std::span<const Floats> vector, Floats* sum) {
    for (std::size_t a = 0; a < vector.size(); sum += ++a) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto own = load(vector[a], lane);
            for (std::size_t b = 0; b <= a; ++b)
                store(hn::MulAdd(own, load(vector[b], lane), load(sum[b], lane)), sum[b], lane);
        }
    }
}

void add_multiple(float factor, std::span<const Floats> terms, Floats* sum) {
    for (std::size_t i = 0; i < terms.size(); ++i) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step)
            store(hn::MulAdd(splat(factor), load(terms[i], lane), load(sum[i], lane)), sum[i], lane);
    }
}

void eliminate(Floats* matrix, std::size_t n, std::size_t first, std::size_t last) {
    for (std::size_t b = first; b < n; ++b) {
        const Floats* const own = matrix + packed_size(b);
        const std::size_t end = std::min(b, last);
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            auto scale = splat(1.0F);
            for_each_group<6>(n - b, [&](std::size_t below, auto size) {
                std::array<Floats*, size> rows;
                std::array<FloatVec, size> sums;
#pragma GCC unroll 6
                for (std::size_t i = 0; i < size.value; ++i) {
                    rows[i] = matrix + packed_size(b + below + i);
                    sums[i] = load(rows[i][b], lane);
                }
                for (std::size_t k = first; k < end; ++k) {
                    const auto factor = load(own[k], lane);
#pragma GCC unroll 6
                    for (std::size_t i = 0; i < size.value; ++i)
                        sums[i] = hn::NegMulAdd(factor, load(rows[i][k], lane), sums[i]);
                }
                if (below == 0 && b < last) {
                    scale = splat(1.0F) / hn::Sqrt(sums[0]);
                    sums[0] = splat(1.0F);
                }
#pragma GCC unroll 6
                for (std::size_t i = 0; i < size.value; ++i) store(sums[i] * scale, rows[i][b], lane);
            });
        }
    }
}

void invert_factored(Floats* matrix, std::size_t n, Floats* scratch) {
    invert_triangle(matrix, n, scratch);
    for (std::size_t a = 0; a < n; ++a) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            for_each_group<6>(a + 1, [&](std::size_t first, auto size) {
                std::array<FloatVec, size> sums;
                sums.fill(splat(0.0F));
                for (std::size_t k = a; k < n; ++k) {
                    const Floats* const row = scratch + packed_size(k);
                    const auto entry = load(row[a], lane);
#pragma GCC unroll 6
                    for (std::size_t i = 0; i < size.value; ++i)
                        sums[i] = hn::MulAdd(entry, load(row[first + i], lane), sums[i]);
                }
#pragma GCC unroll 6
                for (std::size_t i = 0; i < size.value; ++i)
                    store(sums[i], matrix[packed_size(a) + first + i], lane);
            });
        }
    }
}

void multiply_symmetric(const Floats* matrix, std::span<const Floats> vector, Floats* product) {
    for (std::size_t a = 0; a < vector.size(); matrix += ++a) {
        for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
            const auto own = load(vector[a], lane);
            auto sum = own * load(matrix[a], lane);
            for (std::size_t b = 0; b < a; ++b) {
                const auto entry = load(matrix[b], lane);
                sum = hn::MulAdd(entry, load(vector[b], lane), sum);
                store(hn::MulAdd(entry, own, load(product[b], lane)), product[b], lane);
            }
            store(sum, product[a], lane);
        }
    }
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace spide {

HWY_EXPORT(multiply_shared);
HWY_EXPORT(add_product);
HWY_EXPORT(add_outer_product);
HWY_EXPORT(add_multiple);
HWY_EXPORT(eliminate);
HWY_EXPORT(invert_factored);
HWY_EXPORT(multiply_symmetric);

void multiply(const SharedMatrix& matrix, const Floats* vector, Floats* product) {
    HWY_DYNAMIC_DISPATCH(multiply_shared)(matrix, vector, product);
}

void add_product(const SharedMatrix& matrix, const Floats* vector, Floats* sum) {
    HWY_DYNAMIC_DISPATCH(add_product)(matrix, vector, sum);
}

void add_outer_product(std::span<const Floats> vector, Floats* sum) {
    HWY_DYNAMIC_DISPATCH(add_outer_product)(vector, sum);
}

void add_multiple(float factor, std::span<const Floats> terms, Floats* sum) {
    HWY_DYNAMIC_DISPATCH(add_multiple)(factor, terms, sum);
}

void eliminate(Floats* matrix, std::size_t n, std::size_t first, std::size_t last) {
    HWY_DYNAMIC_DISPATCH(eliminate)(matrix, n, first, last);
}

void invert_factored(Floats* factor, std::size_t n, Floats* scratch) {
    HWY_DYNAMIC_DISPATCH(invert_factored)(factor, n, scratch);
}

void multiply(const Floats* matrix, std::span<const Floats> vector, Floats* product) {
    HWY_DYNAMIC_DISPATCH(multiply_symmetric)(matrix, vector, product);
}

}  // namespace spide
#endif
