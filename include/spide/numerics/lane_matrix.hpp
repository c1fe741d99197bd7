#pragma once

#include <boost/align/aligned_allocator_adaptor.hpp>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Sixteen small dense matrices of one size, one in each lane.
class LaneMatrix {
public:
    LaneMatrix() = default;
    /// All zero.
    LaneMatrix(std::size_t n_rows, std::size_t n_columns)
        : n_rows_(n_rows), n_columns_(n_columns), entries_(n_rows * n_columns) {}

    [[nodiscard]] std::size_t n_rows() const { return n_rows_; }
    [[nodiscard]] std::size_t n_columns() const { return n_columns_; }
    [[nodiscard]] Doubles& operator()(std::size_t row, std::size_t column = 0) {
        return entries_[row * n_columns_ + column];
    }
    [[nodiscard]] const Doubles& operator()(std::size_t row, std::size_t column = 0) const {
        return entries_[row * n_columns_ + column];
    }

    /// Adds `other` times each lane's `factor`.
    LaneMatrix& add(const LaneMatrix& other, const Doubles& factor);
    LaneMatrix& operator+=(const LaneMatrix& other) { return add(other, Doubles::all(1)); }
    LaneMatrix& operator-=(const LaneMatrix& other) { return add(other, Doubles::all(-1)); }

    [[nodiscard]] LaneMatrix transposed() const;
    /// Of symmetric positive definite matrices. A dependent column gives a row and a column of zeros.
    [[nodiscard]] LaneMatrix inverse() const;

private:
    std::size_t n_rows_ = 0;
    std::size_t n_columns_ = 0;
    /// Row after row. Temporaries abound, and the C library's own aligned allocation is several times slower.
    std::vector<Doubles, boost::alignment::aligned_allocator_adaptor<std::allocator<Doubles>>> entries_;
};

[[nodiscard]] LaneMatrix operator+(LaneMatrix a, const LaneMatrix& b);
[[nodiscard]] LaneMatrix operator-(LaneMatrix a, const LaneMatrix& b);
[[nodiscard]] LaneMatrix operator*(const LaneMatrix& a, const LaneMatrix& b);

/// Σ a_ij · b_ij: a dot product, or the trace of a product of symmetric matrices.
[[nodiscard]] Doubles inner(const LaneMatrix& a, const LaneMatrix& b);

}  // namespace spide
