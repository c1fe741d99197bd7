// LaneMatrix's memory. A product of 3 × 3 matrices takes a fifth of the time of a call to malloc.

#include <algorithm>
#include <boost/align/aligned_allocator_adaptor.hpp>

#include "spide/numerics/lane_matrix.hpp"

namespace spide {
namespace {

/// The C library's own aligned allocation is several times slower.
using Allocator = boost::alignment::aligned_allocator_adaptor<std::allocator<Doubles>>;

/// Freed blocks, by size. It holds no values, so no result depends on it.
class SpareBlocks {
public:
    SpareBlocks() = default;
    SpareBlocks(const SpareBlocks&) = delete;
    SpareBlocks& operator=(const SpareBlocks&) = delete;
    ~SpareBlocks() {
        for (std::size_t size = 0; size < shelves_.size(); ++size) {
            while (shelves_[size].n_blocks > 0) Allocator{}.deallocate(take(size), size);
        }
    }

    [[nodiscard]] Doubles* take(std::size_t size) {
        if (size >= shelves_.size() || shelves_[size].n_blocks == 0) return Allocator{}.allocate(size);
        return shelves_[size].blocks[--shelves_[size].n_blocks];
    }

    void give(Doubles* block, std::size_t size) {
        if (size < shelves_.size() && shelves_[size].n_blocks < shelves_[size].blocks.size()) {
            shelves_[size].blocks[shelves_[size].n_blocks++] = block;
        } else {
            Allocator{}.deallocate(block, size);
        }
    }

private:
    struct Shelf {
        std::size_t n_blocks = 0;
        std::array<Doubles*, 255> blocks{};
    };
    /// Beyond 6 × 6 the arithmetic outweighs malloc.
    std::array<Shelf, 6 * 6 + 1> shelves_;
};

SpareBlocks& spare_blocks() {
    thread_local SpareBlocks blocks;
    return blocks;
}

}  // namespace

LaneMatrix LaneMatrix::unset(std::size_t n_rows, std::size_t n_columns) {
    LaneMatrix matrix;
    matrix.entries_ = spare_blocks().take(n_rows * n_columns);
    matrix.n_rows_ = n_rows;
    matrix.n_columns_ = n_columns;
    return matrix;
}

LaneMatrix::LaneMatrix(std::size_t n_rows, std::size_t n_columns) : LaneMatrix(unset(n_rows, n_columns)) {
    std::ranges::fill(entries(), Doubles{});
}

LaneMatrix::LaneMatrix(const LaneMatrix& other) : LaneMatrix(unset(other.n_rows_, other.n_columns_)) {
    std::ranges::copy(other.entries(), entries_);
}

void LaneMatrix::release() noexcept {
    spare_blocks().give(entries_, n_rows_ * n_columns_);
}

}  // namespace spide
