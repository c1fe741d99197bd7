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

/// sum += matrix · vector
void add_product(const SharedMatrix& matrix, const Floats* vector, Floats* sum);

/// sum += vector · vectorᵀ
void add_outer_product(std::span<const Floats> vector, Floats* sum);

/// sum += factor · terms
void add_multiple(float factor, std::span<const Floats> terms, Floats* sum);

/// Cholesky's elimination of the unknowns from `first` up to `last`, in a matrix of size n whose earlier
/// unknowns are eliminated already. Their columns then hold the factor L, but with 1 / L on the diagonal, and
/// the rest is the Schur complement. So a last row that holds a right-hand side is solved forwards too.
void eliminate(Floats* matrix, std::size_t n, std::size_t first, std::size_t last);

/// Turns the factor of size n that `eliminate` leaves into the inverse of the matrix. `scratch` is as large.
void invert_factored(Floats* factor, std::size_t n, Floats* scratch);

/// The same from a positive definite matrix.
inline void invert(Floats* matrix, std::size_t n, Floats* scratch) {
    eliminate(matrix, n, 0, n);
    invert_factored(matrix, n, scratch);
}

/// product = matrix · vector, for a symmetric matrix.
void multiply(const Floats* matrix, std::span<const Floats> vector, Floats* product);

}  // namespace spide
