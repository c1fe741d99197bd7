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
constexpr std::size_t sums_in_flight = 8;

/// `Size` rows of matrix · vector, from the given one on.
template <std::size_t Size>
HWY_INLINE std::array<FloatVec, Size> rows_of_product(const SharedMatrix& matrix, std::size_t row,
                                                      std::size_t n_columns, const Floats* vector,
                                                      std::size_t lane) {
    std::array<FloatVec, Size> sums;
    sums.fill(splat(0.0F));
    const float* column = matrix.data + row * matrix.row_step;
    for (std::size_t j = 0; j < n_columns; ++j, column += matrix.column_step) {
        const auto entry = load(vector[j], lane);
#pragma GCC unroll 8
        for (std::size_t i = 0; i < Size; ++i)
            sums[i] = hn::MulAdd(splat(column[i * matrix.row_step]), entry, sums[i]);
    }
    return sums;
}

/// One block of add_weighted_square, of as many entries as the registers hold.
HWY_INLINE void add_square_block(const SharedMatrix& root, const Floats* weights, std::size_t row,
                                 std::size_t first, std::size_t lane, Floats* sum, auto width) {
    constexpr std::size_t height = square_padding;
    std::array<FloatVec, height * width> sums;
    sums.fill(splat(0.0F));
    const float* column = root.data;
    for (std::size_t j = 0; j < root.n_columns; ++j, column += root.column_step) {
        const auto weight = load(weights[j], lane);
#pragma GCC unroll 4
        for (std::size_t b = 0; b < width.value; ++b) {
            const auto weighted = weight * splat(column[first + b]);
#pragma GCC unroll 4
            for (std::size_t a = 0; a < height; ++a)
                sums[a * width + b] = hn::MulAdd(weighted, splat(column[row + a]), sums[a * width + b]);
        }
    }
#pragma GCC unroll 16
    for (std::size_t i = 0; i < height * width.value; ++i) {
        const std::size_t a = row + i / width;
        const std::size_t b = first + i % width;
        if (a < root.n_rows && b <= a) add_to(sums[i], sum[packed_size(a) + b], lane);
    }
}

}  // namespace

void multiply_shared(const SharedMatrix& shared, const Floats* vector, Floats* product) {
    const SharedMatrix matrix = shared;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_group<sums_in_flight>(matrix.n_rows, [&](std::size_t row, auto size) {
            const auto sums = rows_of_product<size>(matrix, row, matrix.n_columns, vector, lane);
#pragma GCC unroll 8
            for (std::size_t i = 0; i < size.value; ++i) store(sums[i], product[row + i], lane);
        });
    }
}

void add_weighted_square(const SharedMatrix& shared, const Floats* weights, Floats* sum) {
    const SharedMatrix root = shared;
    constexpr Constant<float_step == tile_width ? 4 : 2> width;
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for (std::size_t row = 0; row < root.n_rows; row += square_padding) {
            for (std::size_t first = 0; first < std::min(row + square_padding, root.n_rows); first += width)
                add_square_block(root, weights, row, first, lane, sum, width);
        }
    }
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

void invert_factor(const Floats* factor, std::size_t n, Floats* inverse) {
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

void squared_lengths(const Floats* inverse, const SharedMatrix& root, Floats* lengths) {
    const SharedMatrix matrix = root.transposed();
    for (std::size_t lane = 0; lane < tile_width; lane += float_step) {
        for_each_group<sums_in_flight>(matrix.n_rows, [&](std::size_t first, auto size) {
            std::array<FloatVec, size> squares;
            squares.fill(splat(0.0F));
            for (std::size_t a = 0; a < matrix.n_columns; ++a) {
                const auto sums = rows_of_product<size>(matrix, first, a + 1, inverse + packed_size(a), lane);
#pragma GCC unroll 8
                for (std::size_t i = 0; i < size.value; ++i) squares[i] = hn::MulAdd(sums[i], sums[i], squares[i]);
            }
#pragma GCC unroll 8
            for (std::size_t i = 0; i < size.value; ++i) store(squares[i], lengths[first + i], lane);
        });
    }
}

void invert(Floats* matrix, std::size_t n, Floats* scratch) {
    HWY_NAMESPACE::eliminate(matrix, n, 0, n);
    HWY_NAMESPACE::invert_factor(matrix, n, scratch);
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
                for (std::size_t i = 0; i < size.value; ++i) store(sums[i], matrix[packed_size(a) + first + i], lane);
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
HWY_EXPORT(add_weighted_square);
HWY_EXPORT(add_outer_product);
HWY_EXPORT(add_multiple);
HWY_EXPORT(eliminate);
HWY_EXPORT(invert_factor);
HWY_EXPORT(squared_lengths);
HWY_EXPORT(invert);
HWY_EXPORT(multiply_symmetric);

void multiply(const SharedMatrix& matrix, const Floats* vector, Floats* product) {
    HWY_DYNAMIC_DISPATCH(multiply_shared)(matrix, vector, product);
}

void add_weighted_square(const SharedMatrix& root, const Floats* weights, Floats* sum) {
    HWY_DYNAMIC_DISPATCH(add_weighted_square)(root, weights, sum);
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

void invert_factor(const Floats* factor, std::size_t n, Floats* inverse) {
    HWY_DYNAMIC_DISPATCH(invert_factor)(factor, n, inverse);
}

void squared_lengths(const Floats* inverse, const SharedMatrix& root, Floats* lengths) {
    HWY_DYNAMIC_DISPATCH(squared_lengths)(inverse, root, lengths);
}

void invert(Floats* matrix, std::size_t n, Floats* scratch) {
    HWY_DYNAMIC_DISPATCH(invert)(matrix, n, scratch);
}

void multiply(const Floats* matrix, std::span<const Floats> vector, Floats* product) {
    HWY_DYNAMIC_DISPATCH(multiply_symmetric)(matrix, vector, product);
}

}  // namespace spide
#endif
