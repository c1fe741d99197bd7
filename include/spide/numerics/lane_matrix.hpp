#pragma once

#include <span>
#include <utility>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// Sixteen small dense matrices of one size, one in each lane. Temporaries are cheap: each thread keeps the
/// memory of the small ones that it frees.
class LaneMatrix {
public:
    LaneMatrix() = default;
    /// All zero.
    LaneMatrix(std::size_t n_rows, std::size_t n_columns);
    /// For a caller that goes on to write every entry.
    [[nodiscard]] static LaneMatrix unset(std::size_t n_rows, std::size_t n_columns);

    LaneMatrix(const LaneMatrix& other);
    LaneMatrix(LaneMatrix&& other) noexcept { swap(other); }
    LaneMatrix& operator=(LaneMatrix other) noexcept {
        swap(other);
        return *this;
    }
    ~LaneMatrix() {
        if (entries_ != nullptr) release();
    }

    [[nodiscard]] std::size_t n_rows() const { return n_rows_; }
    [[nodiscard]] std::size_t n_columns() const { return n_columns_; }
    [[nodiscard]] Doubles& operator()(std::size_t row, std::size_t column = 0) {
        return entries_[row * n_columns_ + column];
    }
    [[nodiscard]] const Doubles& operator()(std::size_t row, std::size_t column = 0) const {
        return entries_[row * n_columns_ + column];
    }
    /// Row after row.
    [[nodiscard]] std::span<Doubles> entries() { return {entries_, n_rows_ * n_columns_}; }
    [[nodiscard]] std::span<const Doubles> entries() const { return {entries_, n_rows_ * n_columns_}; }

    LaneMatrix& operator+=(const LaneMatrix& other);
    LaneMatrix& operator-=(const LaneMatrix& other);

    [[nodiscard]] LaneMatrix transposed() const;
    /// Of symmetric positive definite matrices. A dependent column gives a row and a column of zeros.
    [[nodiscard]] LaneMatrix inverse() const;

private:
    void swap(LaneMatrix& other) noexcept {
        std::swap(n_rows_, other.n_rows_);
        std::swap(n_columns_, other.n_columns_);
        std::swap(entries_, other.entries_);
    }
    void release() noexcept;

    std::size_t n_rows_ = 0;
    std::size_t n_columns_ = 0;
    Doubles* entries_ = nullptr;
};

[[nodiscard]] LaneMatrix operator+(const LaneMatrix& a, const LaneMatrix& b);
[[nodiscard]] LaneMatrix operator-(const LaneMatrix& a, const LaneMatrix& b);
[[nodiscard]] LaneMatrix operator*(const LaneMatrix& a, const LaneMatrix& b);
/// Each lane's matrix times that lane's factor.
[[nodiscard]] LaneMatrix operator*(const LaneMatrix& a, const Doubles& factor);

/// Σ a_ij · b_ij: a dot product, or the trace of a product of symmetric matrices.
[[nodiscard]] Doubles inner(const LaneMatrix& a, const LaneMatrix& b);

}  // namespace spide
