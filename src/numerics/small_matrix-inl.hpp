// Dense algebra for kernels, with one small matrix in each lane. Highway compiles this once for each target.
//
// A size is a Constant or a std::size_t. With constants the loops unroll and temporaries live in registers.
// Both kinds give the same bits.

#if defined(SPIDE_NUMERICS_SMALL_MATRIX_INL_HPP) == defined(HWY_TARGET_TOGGLE)
#ifdef SPIDE_NUMERICS_SMALL_MATRIX_INL_HPP
#undef SPIDE_NUMERICS_SMALL_MATRIX_INL_HPP
#else
#define SPIDE_NUMERICS_SMALL_MATRIX_INL_HPP
#endif

#include <span>

#include "numerics/groups.hpp"
#include "numerics/packed.hpp"
#include "numerics/scratch_array.hpp"
#include "numerics/simd_math-inl.hpp"

// With the sanitizers' checks on every temporary, GCC takes many minutes over one flattened kernel.
#ifdef __SANITIZE_ADDRESS__
#define SPIDE_FLATTEN
#else
#define SPIDE_FLATTEN [[gnu::flatten]]
#endif

HWY_BEFORE_NAMESPACE();
namespace spide::HWY_NAMESPACE {

template <class Size>
inline constexpr bool is_constant = !std::is_integral_v<Size>;

template <std::size_t Size, class Kernel>
SPIDE_FLATTEN [[gnu::noinline]] void with_constant_size(const Kernel& kernel) {
    kernel(Constant<Size>{});
}

/// Calls `kernel(n)`, with a constant where matrices of that size fit in vector registers.
template <class Kernel>
void with_size(std::size_t n, const Kernel& kernel) {
    if constexpr (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128) {
        if (n == 2) return with_constant_size<2>(kernel);
        if (n == 3) return with_constant_size<3>(kernel);
        if (n == 4) return with_constant_size<4>(kernel);
    }
    kernel(n);
}

/// Calls `visit(i)` for each i below `end`, which is at most a Size.
template <class Size, class Visit>
HWY_INLINE void for_each_index(std::size_t end, const Visit& visit) {
    if constexpr (is_constant<Size>) {
        [&]<std::size_t... I>(std::index_sequence<I...>) {
            ((I < end ? visit(I) : void()), ...);
        }
        (std::make_index_sequence<Size::value>{});
    } else {
        for (std::size_t i = 0; i < end; ++i) visit(i);
    }
}

template <class Rows, class Columns>
struct MatrixEntries : ScratchArray<DoubleVec> {
    MatrixEntries(Rows rows, Columns columns)
        : ScratchArray(rows * columns), n_rows(rows), n_columns(columns) {}

    Rows n_rows;
    Columns n_columns;
};

/// The alignment is spelled out, since GCC reports a smaller one to code outside the target.
template <std::size_t Rows, std::size_t Columns>
struct alignas(sizeof(DoubleVec)) MatrixEntries<Constant<Rows>, Constant<Columns>>
    : std::array<DoubleVec, Rows * Columns> {
    MatrixEntries(Constant<Rows> /*n_rows*/, Constant<Columns> /*n_columns*/) {}

    // A copy of the whole array would go through memory.
    MatrixEntries(MatrixEntries&& other) noexcept { *this = std::move(other); }
    MatrixEntries& operator=(MatrixEntries&& other) noexcept {
        for_each_index<Constant<Rows * Columns>>(Rows * Columns,
                                                 [&](std::size_t i) { (*this)[i] = other[i]; });
        return *this;
    }

    static constexpr Constant<Rows> n_rows{};
    static constexpr Constant<Columns> n_columns{};
};

template <class Rows, class Columns = Rows>
class Matrix {
public:
    /// The entries are not set.
    Matrix(Rows n_rows, Columns n_columns) : entries_(n_rows, n_columns) {}

    [[nodiscard]] Rows n_rows() const { return entries_.n_rows; }
    [[nodiscard]] Columns n_columns() const { return entries_.n_columns; }
    [[nodiscard]] DoubleVec& operator()(std::size_t row, std::size_t column = 0) {
        return entries_[row * n_columns() + column];
    }
    [[nodiscard]] const DoubleVec& operator()(std::size_t row, std::size_t column = 0) const {
        return entries_[row * n_columns() + column];
    }

private:
    MatrixEntries<Rows, Columns> entries_;
};

template <class Size>
using Vector = Matrix<Size, Constant<1>>;

template <class Rows, class Columns, class Visit>
HWY_INLINE void for_each_entry(Rows n_rows, Columns n_columns, const Visit& visit) {
    for_each_index<Rows>(n_rows, [&](std::size_t a) {
        for_each_index<Columns>(n_columns, [&](std::size_t b) { visit(a, b); });
    });
}

/// Calls `visit(a, b)` for each b ≤ a < n.
template <class Size, class Visit>
HWY_INLINE void for_each_lower(Size n, const Visit& visit) {
    for_each_index<Size>(
        n, [&](std::size_t a) { for_each_index<Size>(a + 1, [&](std::size_t b) { visit(a, b); }); });
}

template <class Rows, class Columns, class Entry>
Matrix<Rows, Columns> make_matrix(Rows n_rows, Columns n_columns, const Entry& entry) {
    Matrix result(n_rows, n_columns);
    for_each_entry(n_rows, n_columns, [&](std::size_t a, std::size_t b) { result(a, b) = entry(a, b); });
    return result;
}

template <class Size, class Entry>
Vector<Size> make_vector(Size n, const Entry& entry) {
    return make_matrix(n, Constant<1>{}, [&](std::size_t a, std::size_t /*b*/) { return entry(a); });
}

/// From `entry(a, b)` for b ≤ a.
template <class Size, class Entry>
Matrix<Size> make_symmetric(Size n, const Entry& entry) {
    Matrix result(n, n);
    for_each_lower(n, [&](std::size_t a, std::size_t b) {
        const DoubleVec value = entry(a, b);
        result(a, b) = value;
        result(b, a) = value;
    });
    return result;
}

template <class Rows, class Columns = Constant<1>>
Matrix<Rows, Columns> zeros(Rows n_rows, Columns n_columns = {}) {
    return make_matrix(n_rows, n_columns, [](std::size_t /*a*/, std::size_t /*b*/) { return splat(0.0); });
}

template <class Rows, class Columns>
Matrix<Rows, Columns> operator-(const Matrix<Rows, Columns>& x, const Matrix<Rows, Columns>& y) {
    return make_matrix(x.n_rows(), x.n_columns(),
                       [&](std::size_t a, std::size_t b) { return x(a, b) - y(a, b); });
}

template <class Rows, class Columns>
Matrix<Rows, Columns> operator*(const Matrix<Rows, Columns>& x, DoubleVec factor) {
    return make_matrix(x.n_rows(), x.n_columns(),
                       [&](std::size_t a, std::size_t b) { return x(a, b) * factor; });
}

template <class Size>
DoubleVec trace(const Matrix<Size>& x) {
    auto sum = splat(0.0);
    for_each_index<Size>(x.n_rows(), [&](std::size_t a) { sum += x(a, a); });
    return sum;
}

/// Σ x_ab · y_ab: a dot product, or the trace of xᵀy.
template <class Rows, class Columns>
DoubleVec inner(const Matrix<Rows, Columns>& x, const Matrix<Rows, Columns>& y) {
    auto sum = splat(0.0);
    for_each_index<Rows>(x.n_rows(), [&](std::size_t a) {
        auto row = splat(0.0);
        for_each_index<Columns>(x.n_columns(),
                                [&](std::size_t b) { row = hn::MulAdd(x(a, b), y(a, b), row); });
        sum += row;
    });
    return sum;
}

/// Calls `visit(first, size)` for blocks of constant size that cover `n`.
template <class Visit>
SPIDE_FLATTEN void for_each_block(std::size_t n, const Visit& visit) {
    // As many sums as the target has registers for.
    constexpr std::size_t largest = double_step < 8 ? 3 : 4;
    for_each_group<largest>(n, visit);
}

template <std::size_t Size, class Visit>
void for_each_block(Constant<Size> n, const Visit& visit) {
    visit(std::size_t{0}, n);
}

/// x y, in blocks whose sums stay in registers. If it is known to be symmetric, half the work is saved.
template <bool Symmetric, class Size, class Columns>
Matrix<Size, Columns> multiply(const Matrix<Size>& x, const Matrix<Size, Columns>& y) {
    Matrix product(x.n_rows(), y.n_columns());
    for_each_block(x.n_rows(), [&](std::size_t row, auto height) {
        for_each_block(y.n_columns(), [&](std::size_t column, auto width) {
            if (Symmetric && column > row) return;
            auto sums = zeros(height, width);
            for_each_index<Size>(x.n_rows(), [&](std::size_t k) {
                for_each_entry(height, width, [&](std::size_t a, std::size_t b) {
                    sums(a, b) = hn::MulAdd(x(row + a, k), y(k, column + b), sums(a, b));
                });
            });
            for_each_entry(height, width, [&](std::size_t a, std::size_t b) {
                if (Symmetric && column + b > row + a) return;
                product(row + a, column + b) = sums(a, b);
                if constexpr (Symmetric) product(column + b, row + a) = sums(a, b);
            });
        });
    });
    return product;
}

template <class Size, class Columns>
Matrix<Size, Columns> operator*(const Matrix<Size>& x, const Matrix<Size, Columns>& y) {
    return multiply<false>(x, y);
}

/// x y, where that is symmetric.
template <class Size>
Matrix<Size> symmetric_product(const Matrix<Size>& x, const Matrix<Size>& y) {
    return multiply<true>(x, y);
}

/// Of symmetric positive definite matrices. A dependent column gives a row and a column of zeros. It borders
/// the inverse of the leading block with one more row and column at a time. Its error grows faster than the
/// condition number: on Hilbert's matrices it is 4·10⁻¹² at size 4, 3·10⁻⁷ at size 6 and 0.05 at size 8.
template <class Size>
Matrix<Size> inverse(const Matrix<Size>& x) {
    // The share of its diagonal that a column must keep after those before it.
    constexpr double tolerance = 1e-15;
    Matrix result(x.n_rows(), x.n_rows());
    Vector<Size> solved(x.n_rows(), {});
    for_each_index<Size>(x.n_rows(), [&](std::size_t k) {
        auto pivot = x(k, k);
        for_each_index<Size>(k, [&](std::size_t a) {
            auto sum = splat(0.0);
            for_each_index<Size>(k, [&](std::size_t b) { sum = hn::MulAdd(result(a, b), x(k, b), sum); });
            solved(a) = sum;
            pivot = hn::NegMulAdd(sum, x(k, a), pivot);
        });
        const auto corner = hn::IfThenElseZero(pivot > splat(tolerance) * x(k, k), splat(1.0) / pivot);
        result(k, k) = corner;
        for_each_index<Size>(k, [&](std::size_t a) {
            const auto edge = hn::Neg(corner) * solved(a);
            for_each_index<Size>(a + 1, [&](std::size_t b) {
                const auto entry = hn::NegMulAdd(edge, solved(b), result(a, b));
                result(a, b) = entry;
                result(b, a) = entry;
            });
            result(k, a) = edge;
            result(a, k) = edge;
        });
    });
    return result;
}

}  // namespace spide::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
