#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// The pattern of a symmetric matrix whose columns are independent blocks, then a border that meets them
/// all. A mixed model's information has it, with a block for each sample's random effects. A dense matrix
/// is the case of no blocks. Each row is stored from its diagonal on, and elimination fills nothing in.
class ArrowShape {
public:
    ArrowShape() = default;
    ArrowShape(std::span<const std::size_t> block_sizes, std::size_t n_border);

    [[nodiscard]] std::size_t n_columns() const { return block_end_.size(); }
    [[nodiscard]] std::size_t n_entries() const { return row_start_.back(); }
    [[nodiscard]] std::size_t first_border() const { return first_border_; }
    /// One past the last column of the block of `row`; n_columns() in the border.
    [[nodiscard]] std::size_t block_end(std::size_t row) const { return block_end_[row]; }
    /// Where the diagonal entry of `row` is stored; n_entries() for the row past the last.
    [[nodiscard]] std::size_t diagonal(std::size_t row) const { return row_start_[row]; }
    /// Where entry (a, b) is stored. The two must share a block, or one must be in the border.
    [[nodiscard]] std::size_t entry(std::size_t a, std::size_t b) const;

private:
    std::size_t first_border_ = 0;
    std::vector<std::size_t> block_end_;
    std::vector<std::size_t> row_start_{0};
};

/// Sixteen positive semi-definite matrices of one shape, one in each lane, and their LDLᵀ factors.
/// Eliminating the blocks first is the Schur complement: the cost is linear in their number.
class ArrowMatrix {
public:
    /// All zero. The shape must outlive the matrix.
    explicit ArrowMatrix(const ArrowShape& shape);

    /// Indexed by ArrowShape::entry. Fill them, then call factor().
    [[nodiscard]] std::span<Doubles> entries() { return entries_; }

    /// Factors in place. A column with no more than the share `tolerance` of its diagonal left after those
    /// before it is dependent: it is left out of the system, and its unknown is 0.
    void factor(double tolerance = 1e-15);
    [[nodiscard]] bool dependent(std::size_t column, std::size_t lane) const {
        return entries_[shape_->diagonal(column)][lane] == 0;
    }

    /// Replaces `x` by the solution for that right-hand side. A shorter `x` stands for the last columns:
    /// the right-hand side is 0 before them, and the solution there is not computed.
    void solve(std::span<Doubles> x) const;

    /// The block of the inverse for the last `n` columns, row after row.
    void invert_last(std::size_t n, std::span<Doubles> inverse) const;

private:
    const ArrowShape* shape_;
    std::vector<Doubles> entries_;
    std::vector<Doubles> least_pivots_;
};

/// One step of a sparse map between arrays of lanes.
struct Link {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
};

/// to[link.to] += from[link.from], for each link in order.
void add_linked(std::span<const Link> links, std::span<const Doubles> from, std::span<Doubles> to);

}  // namespace spide
