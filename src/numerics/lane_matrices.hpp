#pragma once

#include <span>

#include "numerics/packed.hpp"
#include "spide/numerics/lanes.hpp"

// Dense algebra in single precision, with one vector or one packed symmetric matrix in each lane.

namespace spide {

/// A matrix that all lanes share. It owns nothing.
struct SharedMatrix {
    const float* data = nullptr;
    std::size_t n_rows = 0;
    std::size_t n_columns = 0;
    std::size_t row_step = 0;
    std::size_t column_step = 0;

    [[nodiscard]] SharedMatrix transposed() const { return {data, n_columns, n_rows, column_step, row_step}; }
    [[nodiscard]] SharedMatrix top_rows(std::size_t n) const {
        return {data, n, n_columns, row_step, column_step};
    }
};

/// product = matrix · vector
void multiply(const SharedMatrix& matrix, const Floats* vector, Floats* product);

/// add_weighted_square reads whole groups of so many rows, so a column's memory must be padded to that.
inline constexpr std::size_t square_padding = 4;

/// sum += root · diag(weights) · rootᵀ. The root's row_step must be 1.
void add_weighted_square(const SharedMatrix& root, const Floats* weights, Floats* sum);

/// sum += vector · vectorᵀ
void add_outer_product(std::span<const Floats> vector, Floats* sum);

/// sum += factor · terms
void add_multiple(float factor, std::span<const Floats> terms, Floats* sum);

/// Cholesky's elimination of the unknowns from `first` up to `last`, in a matrix of size n whose earlier
/// unknowns are eliminated already. Their columns then hold the factor L, but with 1 / L on the diagonal, and
/// the rest is the Schur complement. So a last row that holds a right-hand side is solved forwards too.
void eliminate(Floats* matrix, std::size_t n, std::size_t first, std::size_t last);

/// L⁻¹, from the factor of size n that `eliminate` leaves. It is lower triangular, and packed likewise.
void invert_factor(const Floats* factor, std::size_t n, Floats* inverse);

/// For each column r of `root`, |L⁻¹ r|². `inverse` is from invert_factor.
void squared_lengths(const Floats* inverse, const SharedMatrix& root, Floats* lengths);

/// The inverse of a positive definite matrix of size n, in place. `scratch` is as large.
void invert(Floats* matrix, std::size_t n, Floats* scratch);

/// product = matrix · vector, for a symmetric matrix.
void multiply(const Floats* matrix, std::span<const Floats> vector, Floats* product);

}  // namespace spide
