#include "io/counts/hdf5_matrix.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <tuple>

#include "io/text/read_ahead.hpp"
#include "numerics/blocks.hpp"

namespace spide {
namespace {

/// Few enough for the cache, and enough for HDF5's cost for each call not to count.
constexpr std::size_t block_values = std::size_t{1} << 18;

/// A value that is not a whole number in range.
struct Stray {
    std::size_t position = 0;
    double value = 0;
};

/// Where values wait in the type that spares HDF5 a conversion.
using Buffers =
    std::tuple<std::vector<std::int32_t>, std::vector<std::int64_t>, std::vector<float>, std::vector<double>>;

template <class T>
std::optional<Stray> convert(const std::vector<T>& from, std::uint32_t highest,
                             std::vector<std::uint32_t>& to) {
    to.resize(from.size());
    // Nearly always every value is whole and small, which a loop without branches can show.
    const auto top = static_cast<T>(std::min(highest, std::uint32_t{1} << 24));
    int n_changed = 0;
#pragma omp simd reduction(+ : n_changed)
    for (std::size_t i = 0; i < from.size(); ++i) {
        const T positive = from[i] > 0 ? from[i] : 0;
        const auto whole = static_cast<std::int32_t>(positive < top ? positive : top);
        n_changed += static_cast<T>(whole) != from[i];
        to[i] = static_cast<std::uint32_t>(whole);
    }
    for (std::size_t i = 0; n_changed > 0 && i < from.size(); ++i) {
        if (!is_whole(static_cast<double>(from[i]), 0, highest))
            return Stray{i, static_cast<double>(from[i])};
        to[i] = static_cast<std::uint32_t>(from[i]);
    }
    return std::nullopt;
}

std::optional<Stray> read_whole(const Hdf5Node& dataset, const Slab& slab, std::uint32_t highest,
                                Buffers& buffers, std::vector<std::uint32_t>& values) {
    const auto through = [&](auto& buffer) {
        dataset.read(slab, buffer);
        return convert(buffer, highest, values);
    };
    auto& [narrow_integers, integers, floats, doubles] = buffers;
    if (dataset.kind() == Hdf5Node::Kind::real)
        return dataset.value_bytes() <= 4 ? through(floats) : through(doubles);
    const std::size_t narrow_bytes = dataset.kind() == Hdf5Node::Kind::signed_integer ? 4 : 3;
    return dataset.value_bytes() <= narrow_bytes ? through(narrow_integers) : through(integers);
}

}  // namespace

struct Hdf5Matrix::Block {
    Slab slab;
    std::vector<std::uint32_t> counts;
    std::vector<std::uint32_t> indices;
    Buffers buffers;
};

Hdf5Matrix::Hdf5Matrix(const Hdf5Node& node, Layout layout, std::size_t n_features, std::size_t n_cells)
    : node_(node),
      data_(layout == Layout::dense ? node : node.at("data")),
      layout_(layout),
      n_lines_(layout == Layout::by_feature ? n_features : n_cells),
      line_length_(layout == Layout::by_feature ? n_cells : n_features) {
    if (n_features == 0 || n_cells == 0) node.fail("it has no genes or no cells. Give a matrix of counts.");
    if (!data_.is_numeric()) data_.fail_damaged("it does not hold numbers");
    if (layout == Layout::dense) {
        if (data_.shape() != std::vector{n_cells, n_features}) {
            data_.fail_damaged(fmt::format("its shape is ({}), but there are {} cells and {} genes",
                                           fmt::join(data_.shape(), ", "), n_cells, n_features));
        }
        extent_ = {n_cells, n_features};
    } else {
        extent_ = {data_.length(), 1};
        indices_ = node.at("indices");
        if (indices_->length() != data_.length())
            node.fail_damaged(
                fmt::format("it has {} values but {} indices", data_.length(), indices_->length()));
        read_offsets(node.at("indptr"));
    }
    plan_blocks();
}

void Hdf5Matrix::read_offsets(const Hdf5Node& indptr) {
    if (indptr.length() != n_lines_ + 1)
        indptr.fail_damaged(fmt::format("it has {} values, not {}", indptr.length(), n_lines_ + 1));
    const auto n_stored = static_cast<double>(data_.length());
    for (const double offset : indptr.numbers<double>(n_lines_ + 1)) {
        const double previous = offsets_.empty() ? 0 : static_cast<double>(offsets_.back());
        if (!is_whole(offset, offsets_.size() == n_lines_ ? n_stored : previous,
                      offsets_.empty() ? 0 : n_stored)) {
            indptr.fail_damaged(fmt::format("its value number {} is {}, but they must rise from 0 to {}",
                                            offsets_.size() + 1, offset, n_stored));
        }
        offsets_.push_back(static_cast<std::size_t>(offset));
    }
}

/// A dense block is a whole number of chunks, or part of one, so that none is unpacked twice.
void Hdf5Matrix::plan_blocks() {
    block_ = {block_values, 1};
    if (layout_ != Layout::dense) return;
    const auto chunk = data_.chunk().empty() ? std::vector<std::size_t>{1, extent_[1]} : data_.chunk();
    const std::size_t rows = std::min(chunk[0], extent_[0]);
    block_[1] = std::min(extent_[1], chunk[1] * std::max<std::size_t>(1, block_values / (rows * chunk[1])));
    const std::size_t room = std::max<std::size_t>(1, block_values / block_[1]);
    block_[0] = room < rows ? room : room / rows * rows;
}

std::size_t Hdf5Matrix::n_blocks() const {
    return blocks_for(extent_[0], block_[0]) * blocks_for(extent_[1], block_[1]);
}

std::size_t Hdf5Matrix::line_of(std::size_t position) const {
    return static_cast<std::size_t>(std::ranges::upper_bound(offsets_, position) - offsets_.begin()) - 1;
}

void Hdf5Matrix::read_block(std::size_t number, Block& block) const {
    // Down the columns, where the next part of a large chunk is.
    const std::size_t n_down = blocks_for(extent_[0], block_[0]);
    auto& [first, size] = block.slab;
    first = {number % n_down * block_[0], number / n_down * block_[1]};
    size = {std::min(block_[0], extent_[0] - first[0]), std::min(block_[1], extent_[1] - first[1])};

    if (const auto stray = read_whole(data_, block.slab, max_count, block.buffers, block.counts)) {
        const std::size_t row = first[0] + stray->position / size[1];
        throw NotCounts(
            fmt::format("{}, {}: it holds {:.7g} for {} {}, but counts are whole numbers from 0 to {}.",
                        node_.file().string(), node_.name(), stray->value,
                        layout_ == Layout::by_feature ? "gene" : "cell", (indices_ ? line_of(row) : row) + 1,
                        max_count),
            stray->value);
    }
    if (!indices_) return;
    const auto last = static_cast<std::uint32_t>(line_length_ - 1);
    if (const auto stray = read_whole(*indices_, block.slab, last, block.buffers, block.indices)) {
        indices_->fail_damaged(
            fmt::format("its value number {} is {}, but they must be whole numbers from 0 to {}",
                        first[0] + stray->position + 1, stray->value, last));
    }
}

void Hdf5Matrix::check_start(std::size_t n_values) const {
    Block block;
    for (std::size_t number = 0, n_read = 0; number < n_blocks() && n_read < n_values; ++number) {
        read_block(number, block);
        n_read += block.counts.size();
    }
}

void Hdf5Matrix::add_sparse(const Block& block, CountSink& sink) const {
    const std::size_t first = block.slab.first[0];
    const bool by_cell = layout_ == Layout::by_cell;
    for (std::size_t i = 0, line = line_of(first); i < block.counts.size(); ++line) {
        for (const std::size_t end = std::min(offsets_[line + 1] - first, block.counts.size()); i < end;
             ++i) {
            const std::size_t index = block.indices[i];
            const std::uint32_t count = block.counts[i];
            if (sink.add(by_cell ? index : line, by_cell ? line : index, count) > max_count - count)
                node_.fail_damaged(fmt::format("repeated entries add up to more than {}", max_count));
        }
    }
}

void Hdf5Matrix::read(CountSink& sink) const {
    std::size_t next = 0;
    const auto read_next = [&](Block& block) {
        if (next == n_blocks()) return false;
        read_block(next++, block);
        return true;
    };
    std::vector<std::uint32_t> columns(block_[1]);
    const auto add_dense = [&](const Block& block) {
        const auto& [first, size] = block.slab;
        for (std::size_t row = 0; row < size[0]; ++row) {
            // Most counts are 0, at places that no branch could predict.
            const std::uint32_t* counts = &block.counts[row * size[1]];
            std::size_t n = 0;
            for (std::size_t column = 0; column < size[1]; ++column) {
                columns[n] = static_cast<std::uint32_t>(column);
                n += counts[column] != 0;
            }
            for (std::size_t i = 0; i < n; ++i)
                sink.add(first[1] + columns[i], first[0] + row, counts[columns[i]]);
        }
    };
    read_ahead<Block>(read_next,
                      [&](const Block& block) { indices_ ? add_sparse(block, sink) : add_dense(block); });
}

}  // namespace spide
