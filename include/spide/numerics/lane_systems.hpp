#pragma once

#include <bitset>
#include <cstdint>
#include <span>
#include <vector>

#include "spide/numerics/lanes.hpp"

namespace spide {

/// One step of a sparse map between arrays of lanes, or a pair of columns.
struct Link {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
};

enum class Elimination {
    in_order,
    /// By approximate minimum degree. A mixed model then costs in proportion to its samples, and each cell
    /// type's columns are a small system of their own.
    least_fill,
};

/// The pattern of a symmetric matrix, with all that elimination fills in. Row r belongs to the column that is
/// eliminated r-th, and is stored from its diagonal on.
class SystemShape {
public:
    SystemShape() = default;
    /// Dense.
    explicit SystemShape(std::size_t n);
    /// `pairs` are the entries off the diagonal that may be other than 0.
    SystemShape(std::size_t n, std::span<const Link> pairs, Elimination elimination);

    [[nodiscard]] std::size_t n_columns() const { return rows_.size(); }
    [[nodiscard]] std::size_t n_entries() const { return columns_.size(); }
    [[nodiscard]] std::size_t row_of(std::size_t column) const { return rows_[column]; }
    /// Where a row's entries begin.
    [[nodiscard]] std::size_t start(std::size_t row) const { return row_starts_[row]; }
    /// Of a row's entries: its own, then others in the order of their elimination.
    [[nodiscard]] std::span<const std::uint32_t> columns(std::size_t row) const {
        return {columns_.data() + start(row), columns_.data() + start(row + 1)};
    }
    /// Where entry (a, b) is stored. It must be in the pattern.
    [[nodiscard]] std::size_t entry(std::size_t a, std::size_t b) const;
    [[nodiscard]] std::size_t diagonal(std::size_t column) const { return start(row_of(column)); }

private:
    std::vector<std::uint32_t> rows_;
    std::vector<std::uint32_t> columns_;
    std::vector<std::size_t> row_starts_{0};
};

/// Sixteen positive semi-definite matrices of one shape, one in each lane, and their LDLᵀ factors.
class LaneSystems {
public:
    /// All zero. The shape must outlive the matrix.
    explicit LaneSystems(const SystemShape& shape);

    [[nodiscard]] const SystemShape& shape() const { return *shape_; }
    /// Indexed by SystemShape::entry. Fill them, then call factor().
    [[nodiscard]] std::span<Doubles> entries() { return entries_; }

    /// Factors in place. A column with no more than the share `tolerance` of its diagonal left after those
    /// eliminated before it is dependent: it is left out of the system, and its unknown is 0.
    void factor(double tolerance = 1e-15);
    [[nodiscard]] bool dependent(std::size_t column, std::size_t lane) const {
        return entries_[shape_->diagonal(column)][lane] == 0;
    }

    /// The lanes that have a dependent column.
    [[nodiscard]] std::bitset<tile_width> singular() const;

    /// Replaces `x` by the solution for that right-hand side.
    void solve(std::span<Doubles> x) const;

    /// The block of the inverse for the last `n` columns, row after row.
    void invert_last(std::size_t n, std::span<Doubles> inverse) const;

private:
    const SystemShape* shape_;
    std::vector<Doubles> entries_;
    std::vector<Doubles> least_pivots_;
};

/// The factors of one matrix, for sixteen right-hand sides at a time. They take a sixteenth of the cache.
class SharedFactors {
public:
    SharedFactors() = default;
    /// Factors the first lane.
    explicit SharedFactors(LaneSystems matrix);

    void solve(std::span<Doubles> x) const;

private:
    const SystemShape* shape_ = nullptr;
    std::vector<double> entries_;
};

/// to[link.to] += from[link.from], for each link in order.
void add_linked(std::span<const Link> links, std::span<const Doubles> from, std::span<Doubles> to);

}  // namespace spide
