#pragma once

#include <cstddef>
#include <vector>

#include "spide/numerics/lanes.hpp"

/// The operations of small_matrix-inl.hpp, on the current SIMD target.
namespace spide::probe {

/// One matrix in each lane, row after row.
using Entries = std::vector<Doubles>;

struct Operands {
    std::size_t n = 0;
    Entries x;  ///< n × n
    Entries s;  ///< Symmetric, and packed.
    Entries v;  ///< n × 1
};

/// Each is n × n unless it says otherwise.
struct MatrixResults {
    Entries combination;  ///< (s − x) · v₀
    Entries product;      ///< x s
    Entries image;        ///< x v: n × 1
    Entries square;       ///< s s
    Entries inverse;      ///< The inverse of s.
    Doubles trace{};      ///< The trace of x.
    Doubles inner{};      ///< The sum of the products of x's and s's entries.

    friend bool operator==(const MatrixResults&, const MatrixResults&) = default;
};

enum class Sizes { as_kernels_choose, at_run_time };

[[nodiscard]] MatrixResults operate(const Operands& operands, Sizes sizes);

}  // namespace spide::probe
