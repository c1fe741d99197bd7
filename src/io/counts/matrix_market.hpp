#pragma once

#include <filesystem>

#include "io/counts/count_sink.hpp"
#include "spide/data/count_matrix.hpp"
#include "spide/io/line_reader.hpp"

namespace spide {

/// How many rows or columns a matrix must have, and the file that says so.
struct ExpectedSize {
    std::size_t size = 0;
    std::filesystem::path source;
};

/// Reads counts, genes × cells, from Matrix Market's coordinate format (integer or real, general).
class MatrixMarketReader {
public:
    /// Reads and checks the header.
    MatrixMarketReader(const std::filesystem::path& path, const ExpectedSize& genes,
                       const ExpectedSize& cells);

    /// Reads the entries, once. One thread inflates while another parses.
    void read(CountSink& sink);

private:
    void read_lines(std::string_view text, CountSink& sink);
    void read_unusual_line(std::string_view line, CountSink& sink);
    void add(std::uint32_t row, std::uint32_t column, std::uint32_t count, CountSink& sink);
    [[noreturn]] void fail(std::string_view message) const;

    LineReader lines_;
    std::size_t n_genes_;
    std::size_t n_cells_;
    std::uint64_t n_declared_ = 0;
    std::uint64_t n_read_ = 0;
    std::size_t line_ = 0;  ///< Of the parser, which lags behind `lines_`.
};

/// Writes the counts that are not 0, cell after cell, as 10x Genomics does.
void write_matrix_market(const std::filesystem::path& path, const Cohort& cohort);

}  // namespace spide
