#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/counts/count_sink.hpp"
#include "io/hdf5/node.hpp"
#include "spide/error.hpp"

namespace spide {

/// A matrix holds a value that is no count. The message lacks a remedy, which depends on the format.
class NotCounts : public InputError {
public:
    NotCounts(const std::string& message, double found) : InputError(message), value(found) {}

    double value;
};

/// Counts in an HDF5 file: a dense dataset, or a group with `data`, `indices` and `indptr`. Indices may come
/// in any order, and repeated entries add up, as in SciPy. Any type of number will do for all three.
class Hdf5Matrix {
public:
    enum class Layout : std::uint8_t { dense, by_cell, by_feature };

    /// A dense matrix is cells × features. Checks the sizes, and reads no count.
    Hdf5Matrix(const Hdf5Node& node, Layout layout, std::size_t n_features, std::size_t n_cells);

    /// Throws NotCounts unless about the first `n_values` that are stored are counts.
    void check_start(std::size_t n_values) const;
    /// Streams the counts in blocks; one thread unpacks while another sorts them in. May throw NotCounts.
    void read(CountSink& sink) const;

private:
    struct Block;
    void read_offsets(const Hdf5Node& indptr);
    void plan_blocks();
    [[nodiscard]] std::size_t n_blocks() const;
    void read_block(std::size_t number, Block& block) const;
    void add_sparse(const Block& block, CountSink& sink) const;
    /// The cell or feature, whichever comes first in the layout, to which a stored value belongs.
    [[nodiscard]] std::size_t line_of(std::size_t position) const;

    Hdf5Node node_;
    Hdf5Node data_;
    std::optional<Hdf5Node> indices_;
    Layout layout_;
    std::size_t n_lines_;      ///< The cells, but for Layout::by_feature.
    std::size_t line_length_;  ///< The others.
    std::vector<std::size_t> offsets_;
    std::array<std::size_t, 2> extent_{};  ///< Of `data_`, with one column if sparse.
    std::array<std::size_t, 2> block_{};
};

}  // namespace spide
