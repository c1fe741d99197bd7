#pragma once

#include <filesystem>

#include "spide/data/count_matrix.hpp"

namespace spide {

/// How many rows or columns a matrix must have, and the file that says so.
struct ExpectedSize {
    std::size_t size = 0;
    std::filesystem::path source;
};

/// Reads counts, genes × cells, from Matrix Market's coordinate format (integer or real, general).
[[nodiscard]] CountMatrix read_matrix_market(const std::filesystem::path& path, const ExpectedSize& genes,
                                             const ExpectedSize& cells);

/// Writes the counts that are not 0, cell after cell, as 10x Genomics does.
void write_matrix_market(const std::filesystem::path& path, const CountMatrix& counts);

}  // namespace spide
